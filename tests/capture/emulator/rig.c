#include "tests/capture/emulator/rig.h"

#include "capture/emulator/compile/kernel.h"
#include "capture/warp_ops.h"

#include <stdlib.h>
#include <string.h>

enum { VARIABLE_ADDRESS = 0x4000000, VARIABLE_BYTES = 1 << 12, MOST_VARIABLES = 8 };

typedef struct {
    Rig *rig;
    GPtrArray *variables;
    _Alignas(32) char memory[MOST_VARIABLES][VARIABLE_BYTES];
} World;

Rig *rig_new(void)
{
    /* The machine may read all of a page that it writes to, as it can of a GPU's memory. */
    const size_t page_bytes = 4096, bytes = (sizeof(Rig) / page_bytes + 1) * page_bytes;
    Rig *rig = memset(aligned_alloc(page_bytes, bytes), 0, bytes);
    rig->ctas = rig->cores = 1;
    rig->threads = WARP_LANES;
    rig->clock_khz = rig->most_instructions_per_cta = 1000000;
    rig->ops = g_string_new(NULL);
    rig->printed = g_string_new(NULL);
    return rig;
}

void rig_free(Rig *rig)
{
    g_string_free(rig->ops, TRUE);
    g_string_free(rig->printed, TRUE);
    g_free(rig->failure);
    free(rig);
}

static bool find(void *user, uint64_t address, Region *region)
{
    World *world = user;
    *region = address < VARIABLE_ADDRESS
                  ? (Region){RIG_ADDRESS, sizeof world->rig->words, (char *)world->rig->words,
                             .use = REGION_RECORDED}
                  : (Region){VARIABLE_ADDRESS, sizeof world->memory, (char *)world->memory,
                             .use = REGION_RECORDED};
    return address - region->start < region->bytes;
}

static char *explain(void *user G_GNUC_UNUSED, uint64_t address G_GNUC_UNUSED)
{
    return g_strdup("outside the rig");
}

static uint64_t address_of(void *user, const PtxVariable *variable)
{
    World *world = user;
    guint index = world->variables->len;
    if (!g_ptr_array_find(world->variables, variable, &index))
        g_ptr_array_add(world->variables, (void *)(uintptr_t)variable);
    if (variable->initial && variable->initial->len && index < MOST_VARIABLES)
        memcpy(world->memory[index], variable->initial->data,
               MIN(variable->initial->len, VARIABLE_BYTES));
    return VARIABLE_ADDRESS + index * VARIABLE_BYTES;
}

static uint64_t allocate(void *user G_GNUC_UNUSED, uint64_t bytes G_GNUC_UNUSED)
{
    return 0;
}

static bool release(void *user G_GNUC_UNUSED, uint64_t address)
{
    return !address;
}

static void print(void *user, const char *text, size_t bytes)
{
    g_string_append_len(((World *)user)->rig->printed, text, (gssize)bytes);
}

static void describe(GString *text, TraceOp op, const TraceRun **next_run)
{
    static const char *const names[] = {"r", "w", "a", "wait", "compute", "bar", "gridbar"};
    g_string_append(text, names[op.kind]);
    if (op.kind == OP_COMPUTE)
        g_string_append_printf(text, " %" PRIu64, op.compute_ns);
    else if (op_is_access(&op) && !op.has_runs)
        g_string_append_printf(text, " %" PRIu64 ":%u", op.address - RIG_ADDRESS,
                               (unsigned)op.size);
    for (unsigned i = 0; op.has_runs && i < op.size; i++) {
        TraceRun run = *(*next_run)++;
        g_string_append_printf(text, " %" PRIu64 ":%u", run.start - RIG_ADDRESS, run.bytes);
        if (run.count > 1)
            g_string_append_printf(text, ":%u:%" PRId64, run.count, run.stride);
    }
    g_string_append(text, "; ");
}

static void send_ops(void *user, const void *segments, size_t bytes,
                     bool are_in_order G_GNUC_UNUSED)
{
    GString *text = ((World *)user)->rig->ops;
    for (size_t offset = 0; offset < bytes;) {
        const OpSegment *segment = (const void *)((const char *)segments + offset);
        const TraceOp *ops = (const void *)(segment + 1);
        const TraceRun *runs = (const void *)(ops + segment->ops);
        g_string_append_printf(text, "[%" PRIu64 ".%u] ", segment->cta, segment->warp);
        for (unsigned i = 0; i < segment->ops; i++)
            describe(text, ops[i], &runs);
        offset += segment_bytes(segment);
    }
}

static void ignore_progress(void *user G_GNUC_UNUSED, uint64_t ctas G_GNUC_UNUSED)
{
}

static void launch(Rig *rig, const KernelCode *code, GError **error)
{
    g_autofree char *parameters = g_malloc0(code->parameter_bytes + 4 * sizeof(uint64_t));
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    World world = {.rig = rig, .variables = variables};
    memcpy(parameters, &(uint64_t){RIG_ADDRESS}, sizeof(uint64_t));
    memcpy(parameters + sizeof(uint64_t), rig->arguments, sizeof rig->arguments);
    g_autoptr(GridRun) run = grid_run_new(&(KernelLaunch){
        code, .grid = {rig->ctas, 1, 1}, .block = {rig->threads, 1, 1}, .parameters = parameters,
        .is_recorded = true, .sms = 1, .ctas_per_sm = 4, .clock_khz = rig->clock_khz,
        .threads = rig->cores, .most_instructions_per_cta = rig->most_instructions_per_cta,
        .skips_out_of_bounds = rig->skips_out_of_bounds,
        .host = {&world, find, explain, address_of, allocate, release, print, send_ops,
                 ignore_progress}});
    if (grid_run(run, error) == GRID_STALLED)
        fail_run(error, "it stalls");
    rig->totals = grid_totals(run);
}

bool rig_run_text(Rig *rig, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PtxModule) module = ptx_module_new();
    const PtxFunction *entry = NULL;
    g_string_truncate(rig->ops, 0);
    ptx_module_add_file(module, g_strdup(text), &error);
    for (guint i = module->functions->len; i--;) {
        const PtxFunction *function = module->functions->pdata[i];
        entry = function->is_kernel && function->has_body ? function : entry;
    }
    if (!entry)
        fail_input(&error, "there is no kernel");
    g_autoptr(KernelCode) code = error ? NULL : kernel_compile(module, entry, &error);
    if (code)
        launch(rig, code, &error);
    g_free(rig->failure);
    rig->failure = error ? g_strdup(error->message) : NULL;
    return !error;
}

bool rig_run(Rig *rig, const char *declarations, const char *statements)
{
    g_autofree char *text = g_strdup_printf(
        ".version 8.0 .target sm_90 .address_size 64 %s\n"
        ".entry test(.param .u64 words, .param .u64 a, .param .u64 b, .param .u64 c) {\n"
        ".reg .b32 %%r<16>, %%i, %%cta, %%width; .reg .b64 %%d<16>, %%words, %%own; .reg .b16 "
        "%%h<8>;"
        ".reg .pred %%p<8>; mov.u32 %%cta, %%ctaid.x; mov.u32 %%width, %%ntid.x;"
        "mov.u32 %%i, %%tid.x; mad.lo.u32 %%i, %%cta, %%width, %%i; ld.param.u64 %%words, [words];"
        "mad.wide.u32 %%own, %%i, 4, %%words;\n%s\n}",
        declarations, statements);
    return rig_run_text(rig, text);
}
