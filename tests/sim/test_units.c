#include "sim/units.h"
#include "tests/support/support.h"

START_TEST(quantities_parse_as_people_type_them)
{
    static const struct {
        const char *text;
        Unit unit;
        uint64_t value;
    } cases[] = {
        {"64KiB", UNIT_BYTES, 65536},
        {"64 KiB", UNIT_BYTES, 65536},
        {"1.5GiB", UNIT_BYTES, 1610612736},
        {"4096", UNIT_BYTES, 4096},
        {"25GB/s", UNIT_BANDWIDTH, 25000000000},
        {"20us", UNIT_TIME, 20000000},
        {"0.6ns", UNIT_TIME, 600},
        {"1980MHz", UNIT_FREQUENCY, 1980000000},
        {"150%", UNIT_RATIO, 1500000},
        {"1.5", UNIT_RATIO, 1500000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t value = 0, again = 0;
        ck_assert_msg(quantity_parse(cases[i].text, cases[i].unit, &value, NULL), "%s",
                      cases[i].text);
        ck_assert_uint_eq(value, cases[i].value);
        g_autofree char *text = quantity_format(value, cases[i].unit);
        ck_assert(quantity_parse(text, cases[i].unit, &again, NULL));
        ck_assert_uint_eq(again, value);
    }
}

START_TEST(what_is_ambiguous_or_too_large_is_refused)
{
    static const struct {
        const char *text;
        Unit unit;
    } cases[] = {
        {"", UNIT_COUNT},
        {"-1", UNIT_COUNT},
        {"1.5", UNIT_COUNT},
        {"20", UNIT_TIME},
        {"1,5", UNIT_RATIO},
        {"20us", UNIT_BYTES},
        {"25", UNIT_BANDWIDTH},
        {"18446744073709551616", UNIT_BYTES},
        {"16777216TiB", UNIT_BYTES},
        {"nan", UNIT_RATIO},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t value = 0;
        ck_assert_msg(!quantity_parse(cases[i].text, cases[i].unit, &value, NULL), "%s",
                      cases[i].text);
    }
}

START_TEST(nothing_beats_its_bandwidth)
{
    ck_assert_uint_eq(transfer_time_ps(128, 16000000000), 8000);
    ck_assert_uint_eq(transfer_time_ps(1, 3000000000), 334);
    ck_assert_uint_eq(transfer_time_ps(TIB, TIB), PS_PER_S);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, quantities_parse_as_people_type_them);
    tcase_add_test(tests, what_is_ambiguous_or_too_large_is_refused);
    tcase_add_test(tests, nothing_beats_its_bandwidth);
}
