/* Fatbins, and PTX that is wrong. */
#include "capture/emulator/ptx/fatbin.h"
#include "tests/capture/emulator/rig.h"
#include "tests/support/support.h"

#include <lz4.h>
#include <zstd.h>

static void add_image(GByteArray *fatbin, ImageKind kind, uint32_t architecture, uint64_t flags,
                      const char *text)
{
    char stored[64] = {0};
    size_t plain_bytes = strlen(text) + 1, bytes = 0;
    if (flags == IMAGE_HAS_ZSTD)
        bytes = ZSTD_compress(stored, sizeof stored, text, plain_bytes, 1);
    else if (flags == IMAGE_HAS_LZ4)
        bytes = (size_t)LZ4_compress_default(text, stored, (int)plain_bytes, sizeof stored);
    else
        memcpy(stored, text, plain_bytes);
    ImageHeader image = {.kind = (uint16_t)kind,
                         .header_bytes = sizeof image,
                         .padded_bytes = sizeof stored,
                         .compressed_bytes = (uint32_t)bytes,
                         .architecture = architecture,
                         .flags = flags,
                         .plain_bytes = plain_bytes};
    g_byte_array_append(fatbin, (const guint8 *)&image, sizeof image);
    g_byte_array_append(fatbin, (const guint8 *)stored, sizeof stored);
    FatbinHeader header = {FATBIN_MAGIC, 1, sizeof header, fatbin->len - sizeof header};
    memcpy(fatbin->data, &header, sizeof header);
}

static GByteArray *some_fatbin(void)
{
    GByteArray *fatbin = g_byte_array_set_size(g_byte_array_new(), sizeof(FatbinHeader));
    add_image(fatbin, IMAGE_PTX, 100, IMAGE_HAS_ZSTD, "for 100");
    add_image(fatbin, IMAGE_CUBIN, 90, 0, "machine code");
    add_image(fatbin, IMAGE_PTX, 75, 0, "for 75");
    add_image(fatbin, IMAGE_PTX, 80, IMAGE_HAS_LZ4, "for 80");
    return fatbin;
}

START_TEST(the_newest_ptx_that_suits_is_unpacked)
{
    static const unsigned choices[][2] = {{70, 75}, {75, 75}, {90, 80}, {120, 100}};
    g_autoptr(GByteArray) fatbin = some_fatbin();
    g_autoptr(GString) ptx =
        fatbin_image(fatbin->data, fatbin_bytes(fatbin->data), IMAGE_PTX, choices[_i][0], NULL);
    g_autofree char *expected = g_strdup_printf("for %u", choices[_i][1]);
    ck_assert_str_eq(ptx->str, expected);
}

START_TEST(a_damaged_fatbin_is_refused)
{
    g_autoptr(GByteArray) fatbin = some_fatbin();
    g_autoptr(GError) error = NULL;
    for (size_t bytes = 0; bytes < fatbin->len; bytes++) {
        ck_assert(!fatbin_image(fatbin->data, bytes, IMAGE_PTX, 90, &error));
        assert_contains(error->message, "damaged");
        g_clear_error(&error);
    }
    fatbin->data[sizeof(FatbinHeader) + sizeof(ImageHeader)]++;
    ck_assert(!fatbin_image(fatbin->data, fatbin->len, IMAGE_PTX, 100, &error));
    assert_contains(error->message, "-no-compress");
}

static const char *const mistakes[][2] = {
    {".version 8.0\n.address_size 32", "PTX:2: "},
    {"\n\n.global .b8 huge[99999999999999999999];", "PTX:3: "},
    {".global .b32 pair[2] =\n{1, 2, 3};", "PTX:2: "},
    {".entry k() {\nret;", "PTX:"},
    {".entry k() {\n\nld.global.u32 %r1, [;\n}", "PTX"},
};

START_TEST(a_mistake_is_located)
{
    g_autoptr(Rig) rig = rig_new();
    ck_assert(!rig_run_text(rig, mistakes[_i][0]));
    ck_assert_msg(g_str_has_prefix(rig->failure, mistakes[_i][1]), "%s", rig->failure);
}

START_TEST(a_failure_names_the_source_line)
{
    g_autoptr(Rig) rig = rig_new();
    ck_assert(
        !rig_run(rig, ".file 2 \"/home/app.cu\"", ".loc 2 41 3\n/* a remark */ trap; // end"));
    assert_contains(rig->failure, "app.cu:41: it traps");
}

/* A seed that failed early would hide the rest from the fuzzer. */
START_TEST(the_fuzzers_seeds_run_to_their_ends)
{
    static const char *const seeds[] = {"arithmetic", "calls", "memory"};
    g_autofree char *folder = source_path("tests/fuzz/seeds/ptx"), *text = NULL;
    g_autofree char *path = g_build_filename(folder, seeds[_i], NULL);
    g_autoptr(Rig) rig = rig_new();
    rig->threads = 40;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    ck_assert_msg(rig_run_text(rig, text), "%s", rig->failure);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_fuzzers_seeds_run_to_their_ends, 0, 3);
    tcase_add_loop_test(tests, the_newest_ptx_that_suits_is_unpacked, 0, 4);
    tcase_add_test(tests, a_damaged_fatbin_is_refused);
    tcase_add_loop_test(tests, a_mistake_is_located, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, a_failure_names_the_source_line);
}
