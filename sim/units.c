#include "sim/units.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *text;
    uint64_t scale;
    bool input_only;
} Suffix;

typedef struct {
    const char *name;
    const char *example;
    Suffix suffixes[11]; /* those used for output ascend */
} UnitSpelling;

#define KILO UINT64_C(1000)
#define MEGA (1000 * KILO)
#define GIGA (1000 * MEGA)
#define TERA (1000 * GIGA)

/* clang-format off */
static const UnitSpelling spellings[] = {
    [UNIT_COUNT] = {"count", "256", {{"", 1, false}}},
    [UNIT_BYTES] = {"size", "64KiB", {
        {"B", 1, false}, {"KiB", KIB, false}, {"MiB", MIB, false}, {"GiB", GIB, false},
        {"TiB", TIB, false}, {"", 1, true}, {"kB", KILO, true}, {"MB", MEGA, true},
        {"GB", GIGA, true}, {"TB", TERA, true}}},
    [UNIT_TIME] = {"time", "20us", {
        {"ps", 1, false}, {"ns", PS_PER_NS, false}, {"us", PS_PER_US, false},
        {"ms", PS_PER_MS, false}, {"s", PS_PER_S, false}, {"\u00b5s", PS_PER_US, true},
        {"\u03bcs", PS_PER_US, true}}},
    [UNIT_BANDWIDTH] = {"bandwidth", "25GB/s", {
        {"B/s", 1, false}, {"kB/s", KILO, false}, {"MB/s", MEGA, false}, {"GB/s", GIGA, false},
        {"TB/s", TERA, true}, {"KiB/s", KIB, true}, {"MiB/s", MIB, true}, {"GiB/s", GIB, true},
        {"TiB/s", TIB, true}}},
    [UNIT_FREQUENCY] = {"frequency", "1980MHz", {
        {"Hz", 1, false}, {"kHz", KILO, false}, {"MHz", MEGA, false}, {"GHz", GIGA, true}}},
    [UNIT_RATIO] = {"ratio", "1.5 or 150%", {
        {"", MILLIONTHS, false}, {"%", MILLIONTHS / 100, true}}},
};
/* clang-format on */

const char *unit_name(Unit unit)
{
    return spellings[unit].name;
}

static const Suffix *find_suffix(const char *text, Unit unit)
{
    for (const Suffix *suffix = spellings[unit].suffixes; suffix->text; suffix++)
        if (!g_ascii_strcasecmp(text, suffix->text))
            return suffix;
    return NULL;
}

/* "Gb/s" is how bits are written; taking it for bytes would be wrong by a factor of eight. */
static bool names_bits(const char *suffix)
{
    return g_ascii_isupper(suffix[0]) && strstr(suffix, "b/s");
}

bool quantity_parse(const char *text, Unit unit, uint64_t *value, GError **error)
{
    const UnitSpelling *spelling = &spellings[unit];
    char *end = NULL;
    /* A long double holds every 64-bit integer exactly. */
    long double number = g_ascii_isdigit(*text) || *text == '.' ? strtold(text, &end) : 0;
    if (!end || end == text)
        return fail_input(error, "'%.80s' is not a %s, such as %s", text, spelling->name,
                          spelling->example);
    end += strspn(end, " \t");
    if (*end == ',')
        return fail_input(error, "'%.80s' has a comma; write one number, with '.' for decimals",
                          text);
    const Suffix *suffix = names_bits(end) ? NULL : find_suffix(end, unit);
    if (!suffix && (*end || number != 0))
        return fail_input(error, "'%.80s' %s; write a %s such as %s", text,
                          *end ? "has an unknown unit" : "needs a unit", spelling->name,
                          spelling->example);
    long double scaled = suffix ? number * (long double)suffix->scale : 0;
    if (!(scaled < 0x1p63L))
        return fail_input(error, "'%.80s' is too large", text);
    if ((unit == UNIT_COUNT || (unit == UNIT_BYTES && suffix && suffix->scale == 1)) &&
        scaled != floorl(scaled))
        return fail_input(error, "'%.80s' is not a whole number", text);
    *value = (uint64_t)roundl(scaled);
    return true;
}

static const Suffix *largest_suffix(double value, Unit unit)
{
    const Suffix *best = spellings[unit].suffixes;
    for (const Suffix *suffix = best; suffix->text && !suffix->input_only; suffix++)
        if (value >= (double)suffix->scale)
            best = suffix;
    return best;
}

char *quantity_format(uint64_t value, Unit unit)
{
    const Suffix *suffix = largest_suffix((double)value, unit);
    while (unit == UNIT_BYTES && value % suffix->scale)
        suffix--;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64, value / suffix->scale);
    uint64_t rest = value % suffix->scale;
    if (rest)
        g_string_append_c(text, '.');
    for (; rest; rest = rest * 10 % suffix->scale)
        g_string_append_c(text, (char)('0' + rest * 10 / suffix->scale));
    g_string_append(text, suffix->text);
    return g_string_free(text, FALSE);
}

char *quantity_describe(double value, Unit unit)
{
    const Suffix *suffix = largest_suffix(value, unit);
    if (value == 0)
        return g_strdup("0");
    double scaled = value / (double)suffix->scale;
    int decimals = suffix->scale == 1 ? 0 : (scaled < 10) + (scaled < 100);
    return g_strdup_printf("%.*f%s%s", decimals, scaled, *suffix->text ? " " : "", suffix->text);
}
