#include "models/setup/run_plan.h"

#include "models/hardware/host/iommu.h"
#include "models/setup/memory_size.h"

static bool resolve_gpus(RunPlan *plan, Config *config, GError **error)
{
    const TraceItem *item = NULL;
    int highest = trace_highest_gpu(plan->trace, !plan->run.spread, &item);
    if (plan->run.gpus == SETTING_AUTO)
        plan->run.gpus = (uint64_t)MAX(highest, 0) + 1;
    config_resolve(config, "run.gpus", plan->run.gpus);
    if (highest < (int)plan->run.gpus)
        return true;
    fail_input(error, "this names gpu%d, but the run has %" PRIu64 "; use --gpus %d%s", highest,
               plan->run.gpus, highest + 1, item->place == highest ? "" : ", or --spread");
    return fail_at(error, plan->trace->name, item->line);
}

static bool plan_program(RunPlan *plan, ProgramPlan *program, const Config *config, GError **error)
{
    uint64_t launches = 0, warm_up = plan->run.warmup_launches;
    bool is_mixed = plan->trace->programs->len;
    program->first_launch = plan->launches;
    program->first_allocation = plan->allocations;
    program->first_counted_launch_item = NO_ITEM;
    program->rendezvous_item = is_mixed ? program->span.first_item : NO_ITEM;
    for (size_t i = program->span.first_item; i < program->span.end_item; i++) {
        const TraceItem *item = trace_at(plan->trace, i);
        plan->allocations += item->kind == ITEM_ALLOC;
        if (item->kind != ITEM_KERNEL)
            continue;
        if (launches + 1 == warm_up || (is_mixed && !launches))
            program->rendezvous_item = warm_up ? i + 1 : i;
        if (launches++ == warm_up)
            program->first_counted_launch_item = i;
        program->last_launch_item = i;
        plan->ctas += item->launch.body->counts.ctas;
    }
    plan->launches += launches;
    if (!warm_up || warm_up < launches)
        return true;
    fail_input(error,
               "that leaves nothing to count, as %s has %" PRIu64 " launches (--repeat adds more)",
               is_mixed ? program->span.origin->name : "the trace", launches);
    return config_blame(config, "run.warmup", error);
}

static bool plan_programs(RunPlan *plan, const Config *config, GError **error)
{
    const Trace *trace = plan->trace;
    plan->program_count = MAX(1, trace->programs->len);
    plan->programs = g_new0(ProgramPlan, plan->program_count);
    for (unsigned i = 0; i < plan->program_count; i++) {
        plan->programs[i].span = trace->programs->len
                                     ? g_array_index(trace->programs, TraceProgram, i)
                                     : (TraceProgram){trace, 0, trace->items->len};
        if (!plan_program(plan, &plan->programs[i], config, error))
            return false;
    }
    return true;
}

/* A TLB is whole sets, so results show the entries that it really has. */
static void round_tlb(Config *config, const char *key, uint64_t *entries, uint64_t ways,
                      Warnings *warnings)
{
    uint64_t rounded = tlb_whole_sets_entries(*entries, ways);
    if (rounded == *entries)
        return;
    warn(warnings,
         "%s=%" PRIu64 " is not a multiple of the %" PRIu64 " ways, so the TLB has %" PRIu64
         " entries",
         key, *entries, ways, rounded);
    config_resolve(config, key, *entries = rounded);
}

static void round_tlbs(MachineConfig *machine, Config *config, Warnings *warnings)
{
    static const char *const keys[TLB_LEVELS] = {"tlb.l1_entries", "tlb.l2_entries",
                                                 "tlb.l3_entries"};
    TlbConfig *tlbs = &machine->tlb;
    for (int level = 0; level < TLB_LEVELS; level++)
        round_tlb(config, keys[level], &tlbs->levels[level].entries, tlbs->levels[level].ways,
                  warnings);
    round_tlb(config, "tlb.host_entries", &tlbs->host_entries, tlbs->host_ways, warnings);
    round_tlb(config, "host.iommu_entries", &machine->host.iommu_entries, IOTLB_WAYS, warnings);
}

static bool read_meta_number(const Trace *trace, const char *key, uint64_t scale, uint64_t *value,
                             GError **error)
{
    const char *text = trace_meta(trace, key);
    uint64_t millionths = 0;
    if (!text)
        return true;
    if (!quantity_parse(text, UNIT_RATIO, &millionths, NULL) || millionths < MILLIONTHS)
        return fail_input(error, "%s: meta %s=%s is not a number of at least 1", trace->name, key,
                          text);
    *value = millionths / (MILLIONTHS / scale);
    return true;
}

/* A trace that does not say where it was captured is taken to be from this machine. */
static bool find_capturing_gpus(RunPlan *plan, const GpuConfig *simulated, GError **error)
{
    for (ProgramPlan *program = plan->programs; program < plan->programs + plan->program_count;
         program++) {
        const Trace *trace = program->span.origin;
        CapturingGpu *gpu = &program->capturing;
        *gpu = (CapturingGpu){simulated->sms, simulated->clock_hz};
        if (!read_meta_number(trace, "sms", 1, &gpu->sms, error) ||
            !read_meta_number(trace, "clock_mhz", MILLIONTHS, &gpu->clock_hz, error))
            return false;
    }
    return true;
}

bool run_plan_make(RunPlan *plan, const Trace *trace, Config *config, Warnings *warnings,
                   GError **error)
{
    *plan = (RunPlan){.trace = trace};
    /* A program that was generated with device memory means it. */
    if (!g_strcmp0(trace_meta(trace, "device_memory"), "keep") &&
        !config_assignment_order(config, "trace.device_memory"))
        config_resolve_text(config, "trace.device_memory", "keep");
    run_config_read(config, &plan->run, &plan->trace_config);
    MachineConfig hardware;
    if (!resolve_gpus(plan, config, error) || !plan_programs(plan, config, error) ||
        !memory_size_resolve(plan, config, warnings, error) ||
        !machine_config_read(config, &hardware, error) ||
        !machine_config_size_memories(&hardware, config, plan->run.gpus, error) ||
        !machine_config_check_size(&hardware, plan->run.gpus, error) ||
        !launch_config_read(&plan->launch_config, config, trace, warnings, error) ||
        !find_capturing_gpus(plan, &hardware.gpu, error))
        return false;
    round_tlbs(&hardware, config, warnings);
    unsigned gpus = (unsigned)plan->run.gpus;
    plan->spec = machine_spec(&hardware, gpus, plan->trace_config.atomics_are_system_wide);
    plan->topology = topology_new(config, gpus, error);
    driver_config_read(config, &plan->driver);
    return plan->topology != NULL;
}

void run_plan_clear(RunPlan *plan)
{
    g_clear_pointer(&plan->topology, topology_free);
    launch_config_clear(&plan->launch_config);
    g_clear_pointer(&plan->programs, g_free);
}
