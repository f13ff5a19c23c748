#include "tests/support/support.h"

#include "sim/random.h"
#include "traces/format/binary.h"
#include "traces/format/record.h"
#include "traces/trace_file.h"

static GString *read_bytes(const char *path)
{
    g_autofree char *content = NULL;
    size_t size = 0;
    ck_assert(g_file_get_contents(path, &content, &size, NULL));
    return g_string_new_len(content, (gssize)size);
}

static GString *read_kept(const char *name)
{
    g_autofree char *path = source_path(name);
    return read_bytes(path);
}

static char *write_damaged(const GString *bytes, size_t size)
{
    char *path = scratch_path("damaged.umt");
    remove(path);
    ck_assert(g_file_set_contents_full(path, bytes->str, (gssize)size, 0, 0600, NULL));
    return path;
}

START_TEST(the_kept_file_of_format_1_reads_as_its_text)
{
    g_autofree char *path = source_path("tests/data/format-1.umt");
    g_autoptr(GString) expected = read_kept("tests/data/format-1.umt.txt");
    g_autoptr(Trace) trace = open_trace(path);
    g_autofree char *text = trace_to_text(trace);
    ck_assert_str_eq(text, expected->str);
}
END_TEST

/* Spelt as the writer spells them, so that they must come back byte for byte. */
static const struct {
    uint32_t kernels, ctas, cta_step, warps, accesses, runs;
} shapes[] = {
    {1, 1, 1, 3, 200000, 1}, /* a CTA that spills, with warps that end at different slices */
    {1, 2, 1, 1024, 9, 1},   /* the most warps */
    {1, 3, 1, 2, 40, 4000},  /* the most runs, scattered; these spill too */
    {1, 30000, 2000000000, 1, 2, 2}, /* a huge sparse grid over several chunks */
    {2000, 1, 1, 1, 1, 1},
};

static void append_warp(GString *text, uint32_t accesses, uint32_t runs, uint64_t *last_start,
                        Random *random)
{
    for (uint32_t i = 0; i < accesses; i++) {
        uint64_t start = GIB + random_below(random, GIB), before = start;
        g_string_append_printf(text, "%c 0x10 ", "rwa"[i % 3]);
        if (*last_start)
            g_string_append_printf(text, "%+" PRId64 ":4", (int64_t)(start - *last_start));
        else
            g_string_append_printf(text, "0x%" PRIx64 ":4", start);
        *last_start = start;
        for (uint32_t run = 1; run < runs; run++, before = start) {
            start = GIB + random_below(random, GIB);
            g_string_append_printf(text, " %+" PRId64 ":32%s", (int64_t)(start - before),
                                   run % 5 ? "" : ":3:-96");
        }
        g_string_append(text, i % 7 ? "\n" : "\nwait\ncompute 5\nbar\n");
    }
}

START_TEST(text_survives_the_binary_form)
{
    g_autoptr(GString) text = g_string_new("umtrace 1\n");
    Random random = {1};
    for (uint32_t kernel = 0; kernel < shapes[_i].kernels; kernel++) {
        uint64_t last_start = 0;
        g_string_append_printf(text, "kernel k%u grid=2000000000,500,1 block=1024,32,1\n", kernel);
        for (uint64_t cta = 0; cta < shapes[_i].ctas; cta++) {
            g_string_append_printf(text, "cta %" PRIu64 "\n", cta + cta * shapes[_i].cta_step / 64);
            for (uint32_t warp = 0; warp < shapes[_i].warps; warp++) {
                g_string_append_printf(text, "warp %u\n", warp);
                append_warp(text, shapes[_i].accesses * (1 + warp % 2), shapes[_i].runs,
                            &last_start, &random);
            }
        }
    }
    g_autoptr(Trace) original = trace_from_text(text->str);
    g_autofree char *path = scratch_path("round.umt");
    ck_assert(trace_save(original, path, NULL));
    g_autoptr(Trace) trace = open_trace(path);
    g_autofree char *returned = trace_to_text(trace);
    ck_assert(!strcmp(returned, text->str));
}
END_TEST

/* Damage shows at opening, or when a body is read; converting does both, and must leave no file. */
static void assert_refused(const GString *bytes, size_t size)
{
    g_autofree char *path = write_damaged(bytes, size);
    g_autofree char *folder = scratch_path("output");
    g_autofree char *output = scratch_path("output/out.umt");
    g_mkdir_with_parents(folder, 0700);
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = trace_open(path, false, &error);
    ck_assert(!trace || !trace_save(trace, output, &error));
    ck_assert_int_eq(error->code, SIM_ERROR_INPUT);
    assert_contains(error->message, "damaged.umt: at byte ");
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    ck_assert_ptr_null(g_dir_read_name(files));
}

START_TEST(every_cut_and_every_flipped_byte_is_refused)
{
    g_autoptr(GString) bytes = read_kept("tests/data/format-1.umt");
    for (size_t i = 0; i < bytes->len; i++) {
        if (i)
            assert_refused(bytes, i);
        for (int flip = 1; flip < 256; flip += 127) {
            bytes->str[i] = (char)(bytes->str[i] ^ flip);
            assert_refused(bytes, bytes->len);
            bytes->str[i] = (char)(bytes->str[i] ^ flip);
        }
    }
}
END_TEST

START_TEST(salvage_keeps_exactly_the_whole_kernels)
{
    g_autoptr(GString) bytes = read_kept("tests/data/format-1.umt");
    g_autoptr(GString) whole = read_kept("tests/data/format-1.umt.txt");
    /* The file has a program record for each kernel, and one for the items after the last. */
    const char *first = strstr(whole->str, "alloc");
    const char *ends[] = {first, strstr(first, "mark"), strstr(first, "sync"), strchr(first, 0)};
    size_t programs = 0, record = sizeof(BinaryMarker);
    for (size_t size = record; size < bytes->len - sizeof(BinaryMarker); size++) {
        uint32_t header[2];
        memcpy(header, bytes->str + record, sizeof header);
        if (size == record + RECORD_HEADER_BYTES + GUINT32_FROM_LE(header[1])) {
            programs += GUINT32_FROM_LE(header[0]) == RECORD_PROGRAM;
            record = size;
        }
        g_autofree char *path = write_damaged(bytes, size);
        g_autoptr(Trace) trace = trace_open(path, true, NULL);
        ck_assert_uint_eq(trace->warnings->len, 1);
        g_autofree char *text = trace_to_text(trace);
        g_autofree char *expected = g_strndup(first, (size_t)(ends[programs] - first));
        const char *last_meta = "meta incomplete=salvaged\n";
        ck_assert_str_eq(strstr(text, last_meta) + strlen(last_meta), expected);
    }
    ck_assert_uint_eq(programs, 3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_kept_file_of_format_1_reads_as_its_text);
    tcase_add_loop_test(tests, text_survives_the_binary_form, 0, G_N_ELEMENTS(shapes));
    tcase_add_test(tests, every_cut_and_every_flipped_byte_is_refused);
    tcase_add_test(tests, salvage_keeps_exactly_the_whole_kernels);
}
