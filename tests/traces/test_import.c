#include "tests/support/support.h"

#include "traces/import/regrouper.h"

#include <archive.h>
#include <archive_entry.h>
#include <zstd.h>

#define HEADER                                                                                     \
    "-kernel name = k\n-kernel id = 1\n-grid dim = (2,2,1)\n-block dim = (64,1,1)\n-shmem = 0\n"   \
    "-shmem base_addr = 0x00007f1000000000\n-local mem base_addr = 0x00007f0f00000000\n"           \
    "\n#traces format = anything\n"
#define FIRST_WARP "#BEGIN_TB\nthread block = 0,0,0\nwarp = 0\n"
#define LOAD "0010 ffffffff 1 R4 LDG.E 1 R2 4 1 0x700000000000 4"
#define STORE "0020 00000001 0 STG.E 2 R6 R4 4 2 0x700000001000"
#define LOAD_STORE_OPS "r 0x10 0x700000000000:128\nwait\nw 0x20 0x700000001000:32\n"
#define ONE_LOAD HEADER "0 0 0 0 " LOAD "\n"

static char *import_as_text(const char *name, const char *content)
{
    g_autofree char *path = scratch_write(name, content);
    g_autoptr(Trace) trace = open_trace(path);
    return trace_to_text(trace);
}

/* Lines of one warp, the ops that they give, and something else that the trace must say. */
static const struct {
    const char *lines, *ops, *also;
} warps[] = {
    {"0010 00000005 1 R4 LDG.E 1 R2 4 0 0x700000000104 0x700000000004 7",
     "r 0x10 0x700000000000:32 +256:32\n", "instructions=1\n"},
    {"0010 000000f0 0 STG.E.128 2 R2 R4 16 1 0x700000000400 -256 0 0 NoVal",
     "w 0x10 0x700000000100:32:4:256\n", ""},
    {"0010 80000003 0 RED.E.ADD.F64.RN 2 R2 R4 4 2 0x70000000101c -4124 32 99",
     "a 0x10 0x700000000000:64 +4096:64\n", ""},
    {"0010 00000001 1 R4 LDG.E.S8 1 R2 4 2 0x70000000001f", "r 0x10 0x700000000000:32\n", ""},
    {"0010 00000000 1 R4 LDG.E 1 R2 4 1 0x0 0", "compute 2\n", "skipped.empty_mask=1\n"},
    {"0010 ffffffff 1 R4 LDG.E 1 R2 4 1 0x0 0", "compute 2\n", "skipped.null_address=1\n"},
    {"0010 ffffffff 1 R4 REDUX 1 R2 0\n0020 ffffffff 0 LDGDEPBAR 0 0", "compute 4\n", ""},
    /* R5 is the upper half of the load; R9 and the idle instruction need nothing. */
    {"0010 00000001 1 R4 LDG.E.64 1 R2 8 2 0x700000000000\n0020 ffffffff 1 R8 MOV 1 R9 0\n"
     "0030 00000000 1 R8 MOV 1 R4 0\n0040 ffffffff 1 R8 IADD 2 UR4 R5 0\n"
     "0050 ffffffff 1 R8 MOV 1 R4 0",
     "r 0x10 0x700000000000:32\ncompute 4\nwait\ncompute 4\n", "instructions=5\n"},
    {LOAD "\n0020 ffffffff 1 R5 LDG.E 1 R2 4 1 0x700000000080 4\n"
          "0030 00000001 1 R6 LDG.E 1 R4 4 2 0x700000000100",
     "r 0x10 0x700000000000:128\nr 0x20 0x700000000080:128\nwait\nr 0x30 0x700000000100:32\n", ""},
    {LOAD "\n0020 ffffffff 0 BAR.SYNC 0 0\n0030 ffffffff 1 R8 MOV 1 R4 0\n"
          "0040 ffffffff 0 BAR.ARV 0 0\n0050 00000000 0 BAR.SYNC 0 0",
     "r 0x10 0x700000000000:128\nbar\ncompute 6\n", ""},
    /* No conflict (1), one bank (32), a broadcast (1), and 512 bytes (4). */
    {"0010 ffffffff 1 R4 LDS 1 R2 4 1 0x0 4\n0020 ffffffff 0 STS 2 R2 R4 4 1 0x0 128\n"
     "0030 ffffffff 1 R4 LDS 1 R2 4 1 0x40 0\n0040 ffffffff 1 R4 LDS.128 1 R2 16 1 0x0 16",
     "compute 8\n", "instructions=4 shared_accesses=4 shared_transactions=38\n"},
    {"0010 00000001 0 ST.E 2 R2 R4 4 2 0x7f1000000010\n0020 00000001 1 R4 LD.E 1 R2 4 2 "
     "0x7f0f00fffbd0\n0030 00000001 1 R4 ATOM.E.ADD 1 R2 4 2 0x700000000000",
     "compute 4\na 0x30 0x700000000000:32\n", "skipped.local=1\n"},
    {"0010 ffffffff 0 LDGSTS.E.128 2 R1 R2 16 1 0x400 16\n"
     "0010 ffffffff 0 LDGSTS.E.128 2 R1 R2 16 1 0x700000000000 16\n0020 ffffffff 0 DEPBAR.LE 0 0",
     "r 0x10 0x700000000000:512\nwait\ncompute 2\n", "skipped.ldgsts_shared_half=1\n"},
    {"0010 ffffffff 1 R24 HGMMA.64x8x16.F32 1 UR4 1 0 0 0 NoVal\n"
     "0000 ffffffff 0 REPLAY_START 0 0 0 0 NoVal",
     "compute 2\n", "skipped.spin_marker=1\n"},
    {"0010 00000001 0 UTMALDG.2D 1 UR8 0 0x400 1 0x3 128 32 4 0x700000000000 3 32 4064 0 0 NoVal\n"
     "0020 00000001 0 UBLKCP.G.S 1 UR8 0 0x0 0 256 0 3 2 0x700000002000 0x700000002080 0 0 NoVal",
     "r 0x10 0x700000000000:64 +4096:32\nw 0x20 0x700000002000:256\n", ""},
};

START_TEST(instructions_become_ops)
{
    g_auto(GStrv) lines = g_strsplit(warps[_i].lines, "\n", -1);
    g_autofree char *file = g_strdup_printf(HEADER FIRST_WARP "insts = %u\n%s\n#END_TB\n",
                                            g_strv_length(lines), warps[_i].lines);
    g_autofree char *text = import_as_text("any-name", file);
    ck_assert_str_eq(strstr(text, "warp 0\n") + strlen("warp 0\n"), warps[_i].ops);
    assert_contains(text, warps[_i].also);
}
END_TEST

#define RAW(columns) HEADER "1 1 0 1 " columns LOAD " \n1 1 0 1 " columns STORE " \n"
#define GROUPED(extra, columns)                                                                    \
    HEADER "#BEGIN_TB\n\nthread block = 1,1,0\n" extra                                             \
           "warp = 0\ninsts = 0\nwarp = 1\ninsts = 2\n" columns LOAD "\n\n" columns STORE          \
           "\n#END_TB\n"

static const char *const layouts[] = {
    RAW(""),
    RAW("1234 "),
    RAW("0 0 0 1 1 0 3 77 12 4321 "),
    GROUPED("", ""),
    GROUPED("", "1 1 0 1 "),
    GROUPED("cluster id = 0,0,0\ncluster cta = 1,1,0\ncluster rank = 3\n", "17 "),
    "\xef\xbb\xbf\r\n-kernel name = k\r\n-grid dim = (2,2,1) \r\n-block dim = (64,1,1)\r\n\r\n"
    "1\t1 0 1 0010 FFFFFFFF 1 R4 LDG.E 1 R2 4 1 0X700000000000 4\r\n 1 1 0 1 " STORE,
};

START_TEST(every_layout_gives_the_same_body)
{
    g_autofree char *text = import_as_text("any-name", layouts[_i]);
    ck_assert_str_eq(strstr(text, "kernel k"), "kernel k grid=2,2,1 block=64,1,1 instructions=2\n"
                                               "cta 3\nwarp 1\n" LOAD_STORE_OPS);
}
END_TEST

START_TEST(interleaved_warps_are_regrouped)
{
    g_autofree char *text =
        import_as_text("raw", HEADER "0 1 0 1 " LOAD "\n1 0 0 0 " STORE "\n0 1 0 0 " STORE
                                     "\n0 1 0 1 " STORE "\n");
    ck_assert_str_eq(strstr(text, "cta 1"),
                     "cta 1\nwarp 0\nw 0x20 0x700000001000:32\ncta 2\nwarp 0\nw 0x20 +0:32\n"
                     "warp 1\nr 0x10 0x700000000000:128\nwait\nw 0x20 +0:32\n");
}
END_TEST

static const size_t batch_sizes[] = {20000, 1 << 20, 1 << 30};

START_TEST(regrouping_sorts_warps_and_keeps_their_order_in_any_memory)
{
    enum { RECORDS = 200000 };
    g_autoptr(Regrouper) regrouper = regrouper_new(batch_sizes[_i]);
    for (uint64_t i = 0; i < RECORDS; i++) {
        uint64_t warp = i % 2 ? 77 : i * 7919 % 501;
        WarpKey key = {warp / 100, warp / 10 % 10, warp % 10};
        varint_put(regrouper_record(regrouper, &key, NULL), warp * RECORDS + i + 1);
    }
    uint64_t last = 0, count = 0, misplaced = 0;
    ck_assert(regrouper_rewind(regrouper, NULL));
    for (const Segment *segment; (segment = regrouper_current(regrouper));) {
        uint64_t warp = segment->key.kernel * 100 + segment->key.cta * 10 + segment->key.warp;
        for (ByteCursor records = segment->records; records.next < records.end; count++) {
            uint64_t value = varint_get(&records);
            misplaced += value <= last || (value - 1) / RECORDS != warp;
            last = value;
        }
        misplaced += !regrouper_advance(regrouper, NULL);
    }
    ck_assert_uint_eq(count, RECORDS);
    ck_assert_uint_eq(misplaced, 0);
}
END_TEST

static void write_xz(const char *name, const char *content)
{
    g_autofree char *path = scratch_path(name);
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_write_add_filter_xz(archive);
    archive_write_set_format_raw(archive);
    ck_assert_int_eq(archive_write_open_filename(archive, path), ARCHIVE_OK);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_header(archive, entry);
    archive_write_data(archive, content, strlen(content));
    archive_entry_free(entry);
    archive_write_free(archive);
}

START_TEST(a_folder_gives_copies_streams_and_allocations)
{
    g_autofree char *list = scratch_write(
        "app/traces/kernelslist",
        "MemcpyHtoD,0x700000000000,400\n\nMemcpyHtoD,0x700000000200,100,dump.bin\r\n"
        "kernel-1.trace\nMemcpyDtoH,0x700000000000,4\ncudaHostAlloc,0x800000000,1024\n"
        "kernel-3.trace\n");
    g_free(scratch_write("app/traces/kernel-1.trace", ONE_LOAD));
    write_xz("app/traces/kernel-3.trace.xz",
             "-kernel name = s\n-grid dim = (1,1,1)\n-block dim = (1,1,1)\n"
             "-cuda stream id = -5\n0 0 0 0 " STORE "\n");
    g_autofree char *folder = scratch_path("app");
    g_autoptr(Trace) trace = open_trace(_i ? folder : list);
    g_autofree char *text = trace_to_text(trace);
    ck_assert_str_eq(
        text, "umtrace 1\nmeta imported_from=accel-sim\nmeta allocations=inferred\n"
              "meta skipped.list_command=1\nalloc 0x800000000 1024 kind=pinned\n"
              "alloc 0x700000000000 512\nalloc 0x700000000200 512\nalloc 0x700000001000 512\n"
              "host w 0x700000000000 400\nhost w 0x700000000200 100\n"
              "kernel k grid=2,2,1 block=64,1,1 instructions=1\ncta 0\nwarp 0\n"
              "r 0x10 0x700000000000:128\nsync\n"
              "kernel s grid=1,1,1 block=1,1,1 instructions=1 stream=1\ncta 0\nwarp 0\n"
              "w 0x20 0x700000001000:32\n");
    assert_contains((char *)trace->warnings->pdata[0], "inferred 3");
}
END_TEST

START_TEST(ranges_merge_when_they_overlap_or_an_access_joins_them)
{
    g_free(scratch_write("merge/kernel-1.trace",
                         HEADER "0 0 0 0 0010 00000003 1 R4 LDG.E 1 R2 4 1 0x7000000005fc 4\n"
                                "0 0 0 0 0020 00000007 1 R5 LDG.E 1 R2 4 2 0x710000000000 1048576 "
                                "8388608\n"));
    g_autofree char *text = import_as_text(
        "merge/list", "MemcpyHtoD,0x700000000000,1024\nMemcpyHtoD,0x700000000200,1024\n"
                      "MemcpyHtoD,0x700000000600,512\nkernel-1.trace\n");
    assert_contains(text, "inferred\nalloc 0x700000000000 2048\nalloc 0x710000000000 1049088\n"
                          "alloc 0x710000900000 512\nhost");
}
END_TEST

static void put_u32s(GString *bytes, const uint32_t *values, size_t count)
{
    g_string_append_len(bytes, (const char *)values, (gssize)(count * sizeof *values));
}

static void put_tracez_chunk(GString *bytes, const char *lines, const char *dictionary)
{
    char frame[512];
    ZSTD_CCtx *context = ZSTD_createCCtx();
    uint32_t size = (uint32_t)ZSTD_compress_usingDict(
        context, frame, sizeof frame, lines, strlen(lines), dictionary, strlen(dictionary), 3);
    ZSTD_freeCCtx(context);
    put_u32s(bytes, &size, 1);
    g_string_append_len(bytes, frame, size);
}

static GString *make_tracez(void)
{
    GString *bytes = g_string_new_len(HEADER, sizeof HEADER);
    put_u32s(bytes, (uint32_t[]){strlen(LOAD), 1}, 2);
    uint64_t warp_offset = g_string_append(bytes, LOAD)->len;
    put_u32s(bytes, (uint32_t[]){2, 2}, 2);
    put_tracez_chunk(bytes, LOAD " 0 0 NoVal \n", LOAD);
    put_tracez_chunk(bytes, STORE " 0 0 NoVal \n", LOAD);
    uint64_t index_offset = bytes->len;
    put_u32s(bytes, (uint32_t[]){1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 2}, 14);
    g_string_append_len(bytes, (char *)&warp_offset, 8);
    put_u32s(bytes, (uint32_t[]){1, 1}, 2);
    return g_string_append_len(bytes, (char *)&index_offset, 8);
}

START_TEST(a_tracez_file_is_read_whole_or_refused)
{
    g_autoptr(GString) bytes = make_tracez();
    g_autofree char *path = scratch_path("kernel-1.tracez");
    for (size_t size = sizeof HEADER; size <= bytes->len; size++) {
        ck_assert(g_file_set_contents_full(path, bytes->str, (gssize)size, 0, 0600, NULL));
        if (size < bytes->len) {
            g_autofree char *message = refusal_of_trace(path);
            assert_contains(message, "kernel-1.tracez: at byte ");
        }
    }
    g_autoptr(Trace) trace = open_trace(path);
    g_autofree char *text = trace_to_text(trace);
    ck_assert_str_eq(strstr(text, "cta 3"), "cta 3\nwarp 0\n" LOAD_STORE_OPS);
}
END_TEST

#define ZERO "0x0000000000000000 "
#define TEN ZERO ZERO ZERO ZERO ZERO ZERO ZERO ZERO ZERO ZERO
#define LANES "0x0000700000000000 0x0000700000000020 " TEN TEN TEN "\n"
#define LAUNCH(context, name, id)                                                                  \
    "MEMTRACE: CTX " context " - LAUNCH - Kernel pc 0x7f00 - Kernel name " name                    \
    " - grid launch id " id " - grid size 4,1,1 - block size 64,1,1 - nregs 8 - shmem 0"           \
    " - cuda stream id 0\n"
#define RECORD(context, id, warp, opcode)                                                          \
    "MEMTRACE: CTX " context " - grid_launch_id " id " - CTA 2,0,0 - warp " warp " - " opcode      \
    " - " LANES
#define RECORDS                                                                                    \
    RECORD("0x1", "0", "41", "LDG.E")                                                              \
    "done" RECORD("0x1", "1", "7", "STG.E") RECORD("0x1", "0", "12", "STG.E")
#define BODY_A "\ncta 2\nwarp 0\nw 0x20 0x700000000000:64\nwarp 1\nr 0x10 0x700000000000:64\n"
#define BODY_B "\ncta 2\nwarp 0\nw 0x20 0x700000000000:64\n"
#define NAMED_KERNELS                                                                              \
    "kernel \"a(int, int)\" grid=4,1,1 block=64,1,1 regs=8" BODY_A                                 \
    "kernel b grid=4,1,1 block=64,1,1 regs=8" BODY_B

static const struct {
    const char *log, *kernels;
} logs[] = {
    {"hello\n" LAUNCH("0x1", "a(int, int)", "0") LAUNCH("0x1", "b", "1") RECORDS, NAMED_KERNELS},
    {LAUNCH("0x1", "a(int, int)", "1") LAUNCH("0x1", "b", "2") RECORDS, NAMED_KERNELS},
    {RECORDS, "kernel launch-0 grid=3,1,1 block=64,1,1" BODY_A
              "kernel launch-1 grid=3,1,1 block=32,1,1" BODY_B},
    {"Kernel a(int, int) - grid size 4,1,1 - block size 64,1,1 - nregs 8 - shmem 0\n"
     "CTA 2,0,0 - warp 9 - LDG.E - " LANES "CTA 2,0,0 - warp 8 - STG.E - " LANES
     "Kernel b - grid size 4,1,1 - block size 64,1,1 - nregs 8 - shmem 0\n"
     "CTA 2,0,0 - warp 9 - STG.E - " LANES,
     NAMED_KERNELS},
    {RECORD("0x1", "0", "1", "LDS") RECORD("0x2", "0", "1", "STG.E"),
     "kernel launch-0 grid=3,1,1 block=32,1,1 shared_accesses=1 shared_transactions=1 gpu=0\n"
     "cta 2\nkernel launch-0 grid=3,1,1 block=32,1,1 gpu=1" BODY_B},
};

START_TEST(mem_trace_records_find_their_launches)
{
    g_autofree char *text = import_as_text("log", logs[_i].log);
    ck_assert_str_eq(strstr(text, "\nkernel ") + 1, logs[_i].kernels);
}
END_TEST

static const struct {
    const char *text, *message;
} bad_files[] = {
    {"-kernel name = k\n-grid dim = (1,x,1)\n", ":2: cannot read '(1,x,1)' as the grid dim"},
    {"-kernel name = k\n0 0 0 0 " LOAD, ":2: expected an Accel-Sim kernel header"},
    {HEADER "2 0 0 0 " LOAD, ":10: thread block 2,0,0 is outside the grid"},
    {HEADER "0 0 0 2 " LOAD, ":10: warp 2 is outside the block"},
    {HEADER LOAD, ":10: expected an instruction"},
    {ONE_LOAD "0 0 0 0 0010 ffff", ":11: expected a mask"},
    {ONE_LOAD "0 0 0 0 0010 ffffffff 1 R4 LDG.E 2 R2 4", ":11: expected a register, not '4'"},
    {HEADER "0 0 0 0 0010 00000007 1 R4 LDG 1 R2 4 2 0x7000 4",
     ":10: the line ends where the dist"},
    {HEADER "0 0 0 0 0010 00000003 1 R4 LDG 1 R2 4 0 0x7000 0", ":10: expected an active lane's"},
    {HEADER "0 0 0 0 0010 00000001 1 R4 LDG 1 R2 4 7 0x7000", ":10: expected an address mode"},
    {HEADER "0 0 0 0 0010 00000001 1 R4 LDG 1 R2 4 2 0xffffffffffffffff", ":10: address 0xffff"},
    {HEADER FIRST_WARP "insts = 2\n" LOAD "\n#END_TB\n", ":15: the warp lacks 1 of"},
    {HEADER FIRST_WARP "insts = 2\n" LOAD "\n", ":14: the file is cut short"},
    {HEADER FIRST_WARP "insts = 0\n" LOAD "\n", ":14: '0010 ffffffff"},
    {"MemcpyHtoD,0x1000\n", ":1: expected NAME,0xADDRESS,BYTES"},
    {"MemcpyHtoD,0x1000,4\n", ": the list names no kernel"},
    {"MemcpyHtoD,0x1000,4\nkernel-9.traceg\n", "kernel-9.traceg: No such file"},
    {RECORDS "MEMTRACE: CTX 0x1 - grid_launch_id 0 - CTA 0,0,0 - warp 1 - LDG - " TEN,
     ":4: the line ends where one of 32"},
    {"MEMTRACE: CTX 0x1 - grid_launch_id 0 - CTA 0,0,0 - warp 1 - LDG - lines 4", ":1: the record"},
    {LAUNCH("0x1", "a", "0") LAUNCH("0x1", "a", "0"), ":2: launch 0 appears twice"},
    {LAUNCH("0x1", "a", "0"), "has no mem_trace record"},
};

START_TEST(a_bad_file_is_refused_with_its_line_and_cause)
{
    g_autofree char *path = scratch_write("bad", bad_files[_i].text);
    g_autofree char *message = refusal_of_trace(path);
    ck_assert(g_str_has_prefix(message, path));
    assert_contains(message, bad_files[_i].message);
}
END_TEST

START_TEST(a_folder_without_traces_says_what_was_expected)
{
    g_free(scratch_write("empty/stats.csv", "x"));
    g_autofree char *folder = scratch_path("empty");
    g_autofree char *message = refusal_of_trace(folder);
    assert_contains(message, "found no kernelslist.g");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, instructions_become_ops, 0, G_N_ELEMENTS(warps));
    tcase_add_loop_test(tests, every_layout_gives_the_same_body, 0, G_N_ELEMENTS(layouts));
    tcase_add_test(tests, interleaved_warps_are_regrouped);
    tcase_add_loop_test(tests, regrouping_sorts_warps_and_keeps_their_order_in_any_memory, 0,
                        G_N_ELEMENTS(batch_sizes));
    tcase_add_loop_test(tests, a_folder_gives_copies_streams_and_allocations, 0, 2);
    tcase_add_test(tests, ranges_merge_when_they_overlap_or_an_access_joins_them);
    tcase_add_test(tests, a_tracez_file_is_read_whole_or_refused);
    tcase_add_loop_test(tests, mem_trace_records_find_their_launches, 0, G_N_ELEMENTS(logs));
    tcase_add_loop_test(tests, a_bad_file_is_refused_with_its_line_and_cause, 0,
                        G_N_ELEMENTS(bad_files));
    tcase_add_test(tests, a_folder_without_traces_says_what_was_expected);
}
