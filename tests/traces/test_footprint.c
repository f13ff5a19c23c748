/* The peak of the blocks that kernels have touched, which --oversub sizes memory by. */
#include "tests/support/support.h"
#include "traces/footprint.h"
#include "traces/workloads/toolkit/program.h"

enum { KERNELS = 40, BLOCKS = 4 };

typedef struct {
    uint64_t address;
    unsigned *reads;
} Arguments;

static bool read_word(const void *data, const WarpPosition *at G_GNUC_UNUSED, Emitter *out)
{
    const Arguments *arguments = data;
    ++*arguments->reads;
    emit_range(out, OP_READ, 0, arguments->address, 4);
    return false;
}

/* All kernels read the first block of an array, but for three that read one of the others each. */
static const struct {
    unsigned others[BLOCKS - 1], blocks, kernels_read;
} cases[] = {
    {{1, 38, 39}, BLOCKS, 4},
    {{1, 20, 39}, BLOCKS, KERNELS},
    {{1, 39, KERNELS}, BLOCKS - 1, KERNELS},
};

START_TEST(kernels_are_read_until_they_have_touched_all_there_is)
{
    g_autoptr(Trace) trace = trace_new("", "");
    Program program = program_begin(trace);
    AddressRange array = program_allocate(&program, "array", BLOCKS * (2 * MIB));
    unsigned reads = 0;
    for (unsigned kernel = 0; kernel < KERNELS; kernel++) {
        Arguments arguments = {array.address, &reads};
        for (unsigned other = 0; other < BLOCKS - 1; other++)
            arguments.address += cases[_i].others[other] == kernel ? (other + 1) * (2 * MIB) : 0;
        TraceItem item =
            program_kernel(&program, "k", 1, 32, read_word, &arguments, sizeof arguments);
        trace_add(trace, &item);
    }
    reads = 0;
    uint64_t blocks = 0;
    ck_assert(trace_peak_live_blocks(trace, &blocks, NULL));
    ck_assert_uint_eq(blocks, cases[_i].blocks);
    ck_assert_uint_eq(reads, cases[_i].kernels_read);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, kernels_are_read_until_they_have_touched_all_there_is, 0,
                        G_N_ELEMENTS(cases));
}
