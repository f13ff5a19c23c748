#include "capture/emulator/machine/grid/grid.h"

#include "capture/emulator/machine/grid/core.h"
#include "capture/emulator/machine/grid/cta.h"
#include "capture/emulator/machine/grid/rounds.h"
#include "capture/emulator/machine/trace/outbox.h"

#include <fenv.h>

enum {
    /* Less work than this is not worth starting threads for. */
    LEAST_SHARED_INSTRUCTIONS = 1 << 19,
    IDLE_ROUNDS_OF_A_STALL = 64,
    BUSY_ROUNDS_OF_A_STALL = 256,
    /* Enough for a poll's clock to pass any time-out of seconds. */
    IDLE_ROUNDS_OF_A_SPIN = 1 << 14,
    IDLE_TURNS_OF_A_SPIN = 1 << 22,
};

struct GridRun {
    Setting *setting;
    Core *core;
    GHashTable *written_starts;
    GPtrArray *resident;
    Cta *spare;
    uint64_t next_cta, idle_rounds, busy_rounds;
    bool has_tried_rounds, needs_order;
};

GridRun *grid_run_new(const KernelLaunch *launch)
{
    GridRun *run = g_new0(GridRun, 1);
    run->setting = setting_new(launch);
    run->written_starts = g_hash_table_new(NULL, NULL);
    run->core = core_new(run->setting, run->written_starts);
    run->resident = g_ptr_array_new();
    return run;
}

void grid_run_free(GridRun *run)
{
    g_ptr_array_set_free_func(run->resident, (GDestroyNotify)cta_free);
    g_ptr_array_unref(run->resident);
    g_clear_pointer(&run->spare, cta_free);
    core_free(run->core);
    g_hash_table_unref(run->written_starts);
    setting_free(run->setting);
    g_free(run);
}

/* What the first CTAs took tells how to cut the rest into shares. */
static void try_rounds(GridRun *run)
{
    const Setting *setting = run->setting;
    uint64_t instructions = run->core->totals.instructions, left = setting->ctas - run->next_cta;
    if (run->has_tried_rounds || setting->launch.threads < 2 || run->resident->len || left < 2 ||
        !run->core->outbox->is_in_order || instructions < LEAST_SHARED_INSTRUCTIONS / 8)
        return;
    uint64_t each = divide_up(instructions, run->next_cta);
    run->has_tried_rounds = true;
    if (left < LEAST_SHARED_INSTRUCTIONS / each)
        return;
    run->next_cta = rounds_run(run->core, run->next_cta, each);
    run->needs_order = run->next_cta < setting->ctas;
}

static bool admit(GridRun *run)
{
    const KernelLaunch *launch = &run->setting->launch;
    try_rounds(run);
    if (run->next_cta == run->setting->ctas ||
        run->resident->len >= (uint64_t)launch->sms * launch->ctas_per_sm)
        return false;
    Cta *cta = run->spare ? g_steal_pointer(&run->spare) : cta_new(run->core);
    cta_become(cta, run->next_cta++);
    g_ptr_array_add(run->resident, cta);
    run->core->progress++;
    return true;
}

/* Gives each resident CTA a turn, and each that there is room for. False after a failure. */
static bool run_round(GridRun *run)
{
    const Host *host = &run->setting->launch.host;
    for (guint i = 0; i < run->resident->len || admit(run);) {
        Cta *cta = run->resident->pdata[i];
        CtaStop stop = cta_run(cta);
        if (stop == CTA_FAILED)
            return false;
        if (stop == CTA_YIELDED) {
            i++;
            continue;
        }
        if (i)
            outbox_give_up_order(run->core->outbox);
        cta_send_ops(cta);
        g_ptr_array_remove_index(run->resident, i);
        g_clear_pointer(&run->spare, cta_free);
        run->spare = cta;
        host->report_progress(host->user, 1);
    }
    return true;
}

static GridStop run_rounds(GridRun *run)
{
    Core *core = run->core;
    for (;;) {
        uint64_t progress_before = core->progress;
        core->has_busy_loop = false;
        if (!run_round(run))
            return GRID_FAILED;
        if (!run->resident->len)
            return GRID_ENDED;
        if (core->progress != progress_before || core->has_busy_loop)
            run->idle_rounds = core->idle_turns = 0;
        if (core->progress != progress_before)
            run->busy_rounds = 0;
        else if (core->has_busy_loop ? ++run->busy_rounds % BUSY_ROUNDS_OF_A_STALL == 0
                                     : ++run->idle_rounds % IDLE_ROUNDS_OF_A_STALL == 0)
            return GRID_STALLED;
    }
}

GridStop grid_run(GridRun *run, GError **error)
{
    /* A program built with -ffast-math has the host flush subnormal numbers. */
    fenv_t programs;
    fegetenv(&programs);
    fesetenv(FE_DFL_ENV);
    core_forget_regions(run->core);
    GridStop stop = run_rounds(run);
    fesetenv(&programs);
    if (stop == GRID_ENDED)
        outbox_flush(run->core->outbox);
    else if (stop == GRID_FAILED)
        g_propagate_error(error, g_steal_pointer(&run->core->error));
    return stop;
}

LaunchTotals grid_totals(const GridRun *run)
{
    return run->core->totals;
}

bool grid_needs_order(const GridRun *run)
{
    return run->needs_order;
}

char *grid_describe_spin(const GridRun *run)
{
    if (run->idle_rounds < IDLE_ROUNDS_OF_A_SPIN || run->core->idle_turns < IDLE_TURNS_OF_A_SPIN)
        return NULL;
    g_autofree char *place = action_place(run->core->last_poll);
    return g_strdup_printf(
        "%s: it spins for ever, waiting for a write that never comes; %s", place,
        run->next_cta < run->setting->ctas
            ? "if it waits for a later CTA, launch no more than the GPU holds at once"
            : "fix the program, since a GPU would hang too");
}
