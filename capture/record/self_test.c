#include "capture/record/self_test.h"

#include "capture/record/environment.h"
#include "traces/trace_file.h"

#include <glib/gstdio.h>
#include <string.h>

/* Its first kernel fills the smallest buffer hundreds of times. */
enum { WARPS = 64, LONG_ROUNDS = 1024, KERNELS = 9, BUFFER_BYTES = 1 << 17 };

typedef struct {
    const TraceItem *kernels[KERNELS];
    unsigned counts[ITEM_AWAIT + 1], pools, sites;
    uint64_t filled_bytes;
} Findings;

static bool expect(bool holds, const char *what, bool *all_hold)
{
    g_print("%s %s\n", holds ? "ok    " : "FAILED", what);
    return *all_hold &= holds;
}

static Findings findings_of(const Trace *trace)
{
    Findings found = {0};
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        if (item->kind == ITEM_KERNEL && found.counts[ITEM_KERNEL] < KERNELS)
            found.kernels[found.counts[ITEM_KERNEL]] = item;
        found.counts[item->kind]++;
        found.pools += item->kind == ITEM_ALLOC && strstr(item->name, "(pool)");
        found.sites += item->kind == ITEM_ALLOC && strstr(item->name, "self_test.cu:");
        found.filled_bytes += item->kind == ITEM_FILL ? item->range.bytes : 0;
    }
    return found;
}

static bool has_rounds(const TraceItem *kernel, uint64_t rounds)
{
    return kernel && kernel->launch.body->counts.accesses == 2 * rounds * WARPS;
}

static bool check_whole(Findings found)
{
    const TraceItem *const *kernels = found.kernels;
    bool all = true, timed = true;
    expect(found.counts[ITEM_KERNEL] == KERNELS, "every launch, those of a graph included", &all);
    for (int i = 0; i < KERNELS; i++) {
        if (!kernels[i])
            return false;
        timed &= kernels[i]->launch.native_ns && kernels[i]->launch.registers;
    }
    const Launch *meet = &kernels[1]->launch;
    expect(has_rounds(kernels[0], LONG_ROUNDS), "every access of a kernel longer than the buffer",
           &all);
    expect(has_rounds(kernels[3], 1) && has_rounds(kernels[4], 2) && has_rounds(kernels[5], 1) &&
               has_rounds(kernels[6], 2),
           "each node of a graph has its own accesses", &all);
    expect(meet->body->counts.accesses == WARPS && meet->body->counts.grid_barriers == 1,
           "atomics and grid barriers", &all);
    expect(meet->shared_accesses == 2 * WARPS && meet->shared_transactions == 4 * WARPS,
           "shared memory and its bank conflicts", &all);
    expect(!kernels[0]->stream && kernels[2]->stream && kernels[3]->stream &&
               kernels[2]->stream != kernels[3]->stream && has_rounds(kernels[2], 1) &&
               found.counts[ITEM_RECORD] && found.counts[ITEM_AWAIT],
           "streams and events", &all);
    expect(has_rounds(kernels[7], 1) && has_rounds(kernels[8], 1) && kernels[7]->stream &&
               kernels[8]->stream && kernels[7]->stream != kernels[8]->stream,
           "two threads, and their default streams", &all);
    expect(found.counts[ITEM_HOST] >= 2 && found.counts[ITEM_COPY] == 1, "copies", &all);
    expect(found.filled_bytes == WARPS * WARP_LANES * sizeof(int), "a memset of words", &all);
    expect(found.pools == 1, "an allocation from a pool", &all);
    expect(found.sites == 2, "call sites in optimised code, which need addr2line", &all);
    return expect(timed, "durations and registers", &all);
}

/* It takes the second node of the graph's first launch, and the first of its second. */
static bool check_selection(Findings found)
{
    return expect(found.counts[ITEM_KERNEL] == 2 && has_rounds(found.kernels[0], 2) &&
                      has_rounds(found.kernels[1], 1),
                  "a selection of a graph's nodes", &(bool){true});
}

static bool passes(CaptureRequest request, bool (*check)(Findings), GError **error)
{
    int status = capture_run(&request, error);
    g_autoptr(Trace) trace = !status && !*error ? trace_open(request.output, false, error) : NULL;
    bool passed = trace && check(findings_of(trace));
    g_unlink(request.output);
    return passed;
}

bool capture_self_test(GError **error)
{
    g_autofree char *program = capture_find_file("self-test", error);
    g_autofree char *folder = program ? g_dir_make_tmp("umsim-XXXXXX", error) : NULL;
    if (!folder)
        return false;
    g_autofree char *path = g_build_filename(folder, "self-test.umt", NULL);
    CaptureRequest whole = {(char *[]){program, NULL}, path, .buffer_bytes = BUFFER_BYTES},
                   selection = whole;
    selection.kernels = "4-5";
    selection.skips_timing = true;
    bool passed = passes(whole, check_whole, error);
    passed &= !*error && passes(selection, check_selection, error);
    g_rmdir(folder);
    return passed || fail_run(error, "the self-test failed");
}
