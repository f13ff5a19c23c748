#include "capture/record/self_test.h"

#include "capture/record/environment.h"
#include "traces/trace_file.h"

#include <glib/gstdio.h>
#include <string.h>

/* Its first kernel fills the smallest buffer hundreds of times. */
enum { WARPS = 64, LONG_ROUNDS = 1024, KERNELS = 7, BUFFER_BYTES = 1 << 17 };

static bool expect(bool holds, const char *what, bool *all_hold)
{
    g_print("%s %s\n", holds ? "ok    " : "FAILED", what);
    return *all_hold &= holds;
}

static bool check_trace(const Trace *trace)
{
    const TraceItem *kernels[KERNELS] = {0};
    unsigned counts[ITEM_AWAIT + 1] = {0}, pools = 0, sites = 0;
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        if (item->kind == ITEM_KERNEL && counts[ITEM_KERNEL] < KERNELS)
            kernels[counts[ITEM_KERNEL]] = item;
        counts[item->kind]++;
        pools += item->kind == ITEM_ALLOC && strstr(item->name, "(pool)");
        sites += item->kind == ITEM_ALLOC && strstr(item->name, "self_test.cu:");
    }
    bool all = true, short_ones = true, timed = true;
    expect(counts[ITEM_KERNEL] == KERNELS, "every launch, those of a graph included", &all);
    for (int i = 0; i < KERNELS; i++) {
        if (!kernels[i])
            return false;
        short_ones &= i < 2 || kernels[i]->launch.body->counts.accesses == 2 * WARPS;
        timed &= kernels[i]->launch.native_ns && kernels[i]->launch.registers;
    }
    const Launch *meet = &kernels[1]->launch;
    expect(kernels[0]->launch.body->counts.accesses == 2 * WARPS * LONG_ROUNDS,
           "every access of a kernel longer than the buffer", &all);
    expect(short_ones, "every access of the kernels in streams and graphs", &all);
    expect(meet->body->counts.accesses == WARPS && meet->body->counts.grid_barriers == 1,
           "atomics and grid barriers", &all);
    expect(meet->shared_accesses == 2 * WARPS && meet->shared_transactions == 4 * WARPS,
           "shared memory and its bank conflicts", &all);
    expect(!kernels[0]->stream && kernels[2]->stream && kernels[3]->stream &&
               kernels[2]->stream != kernels[3]->stream && counts[ITEM_RECORD] &&
               counts[ITEM_AWAIT],
           "streams and events", &all);
    expect(counts[ITEM_HOST] >= 2 && counts[ITEM_COPY] == 1, "copies", &all);
    expect(pools == 1, "an allocation from a pool", &all);
    expect(sites == 2, "call sites, which need addr2line", &all);
    return expect(timed, "durations and registers", &all);
}

bool capture_self_test(GError **error)
{
    g_autofree char *program = capture_find_file("self-test", error);
    g_autofree char *folder = program ? g_dir_make_tmp("umsim-XXXXXX", error) : NULL;
    if (!folder)
        return false;
    g_autofree char *path = g_build_filename(folder, "self-test.umt", NULL);
    int status = capture_run(&(CaptureRequest){.command = (char *[]){program, NULL},
                                               .output = path,
                                               .buffer_bytes = BUFFER_BYTES},
                             error);
    g_autoptr(Trace) trace = !status && !*error ? trace_open(path, false, error) : NULL;
    bool passed = trace && check_trace(trace);
    g_unlink(path);
    g_rmdir(folder);
    return passed || fail_run(error, "the self-test failed");
}
