#include "models/result/result.h"

#include "models/result/energy.h"
#include "models/result/fields.h"
#include "models/result/history.h"
#include "models/result/host_use.h"
#include "models/result/idle_keys.h"
#include "models/result/job_window.h"
#include "models/result/lists.h"
#include "models/result/misses.h"
#include "models/result/outcome_warnings.h"
#include "models/result/regime.h"
#include "models/result/schema.h"
#include "models/result/totals.h"

json_t *result_mark_json(const ResultSources *sources, const char *name, uint64_t time_ps)
{
    const RunLog *log = &sources->observers->log;
    json_t *mark = json_pack("{s:s}", "name", name);
    put(mark, "time_ns", ps_to_ns(time_ps - log->origin_ps));
    put(mark, "kernel_time_ns", ps_to_ns(log->kernel_time.total_ps));
    put_paging_totals(mark, sources);
    return mark;
}

static void put_trace(json_t *result, const ResultSources *sources)
{
    const RunPlan *plan = sources->plan;
    json_t *trace = put_object(result, "trace");
    put_name(trace, "name", plan->trace->name);
    put_name(trace, "format", plan->trace->format);
    put(trace, "kernels", plan->launches);
    put(trace, "ctas", plan->ctas);
    put(trace, "allocations", sources->space->allocations->len);
    json_object_set_new(trace, "meta", trace_meta_json(plan->trace));
}

static void put_times(json_t *result, const RunLog *log)
{
    uint64_t time_ps = log->end_ps - log->origin_ps;
    put(result, "time_ns", ps_to_ns(time_ps));
    put(result, "job_time_ns", ps_to_ns(time_ps - log->time_outside_job.total_ps));
    put(result, "kernel_time_ns", ps_to_ns(log->kernel_time.total_ps));
}

static void put_moved(json_t *result, const ResultSources *sources)
{
    json_t *moved = put_object(result, "moved");
    put(moved, "bytes", driver_stats_copied_bytes(sources->driver));
    put(moved, "compulsory_bytes", page_use_compulsory_bytes(sources->observers->page_use));
}

static void put_prefetches(json_t *result, const ResultSources *sources, PrefetchUse prefetches)
{
    json_t *prefetch = put_object(result, "prefetch");
    put(prefetch, "bytes", prefetches.bytes);
    put(prefetch, "used_bytes", prefetches.used_bytes);
    put(prefetch, "explicit_bytes", sources->driver->explicit_bytes);
}

static void put_page_use(json_t *result, const ResultSources *sources)
{
    put_prefetches(result, sources, page_use_settle_prefetches(sources->observers->page_use));
    Sharing pages = page_use_sharing(sources->observers->page_use, sources->machine->gpus);
    json_t *sharing = put_object(result, "sharing");
    put(sharing, "private_pages", pages.private_pages);
    put(sharing, "read_shared_pages", pages.read_shared_pages);
    put(sharing, "write_shared_pages", pages.write_shared_pages);
    put_list(sharing, "pages_by_gpus", pages.pages_by_gpus, sources->machine->spec.gpu_count);
    put_list(sharing, "accesses_by_gpus", pages.accesses_by_gpus, sources->machine->spec.gpu_count);
}

static void put_lists(json_t *result, const ResultSources *sources)
{
    RunLog *log = &sources->observers->log;
    bool oversubscribed = false;
    json_t *gpus = gpus_json(sources, &oversubscribed);
    json_object_set_new(result, "oversubscribed", json_boolean(oversubscribed));
    if (sources->plan->trace->programs->len)
        json_object_set_new(result, "programs", programs_json(sources));
    json_object_set_new(result, "kernels", kernels_json(sources));
    json_object_set(result, "marks", log->marks);
    json_object_set_new(result, "gpus", gpus);
    json_object_set_new(result, "links", links_json(sources));
    json_object_set_new(result, "allocations", allocations_json(sources->space));
    json_object_set_new(result, "traffic", traffic_json(sources->machine));
}

json_t *result_so_far_json(const ResultSources *sources, uint64_t time_ps)
{
    const RunLog *log = &sources->observers->log;
    json_t *result = json_object();
    bool oversubscribed = false;
    put(result, "time_ns", ps_to_ns(time_ps - log->origin_ps));
    put(result, "job_time_ns",
        ps_to_ns(time_ps - log->origin_ps - stopwatch_read_ps(&log->time_outside_job, time_ps)));
    put(result, "kernel_time_ns", ps_to_ns(stopwatch_read_ps(&log->kernel_time, time_ps)));
    put_paging_totals(result, sources);
    put(put_object(result, "moved"), "bytes", driver_stats_copied_bytes(sources->driver));
    put_time_totals(result, sources);
    put_prefetches(result, sources, page_use_prefetches(sources->observers->page_use));
    json_object_set_new(result, "energy", energy_json(sources));
    json_object_set_new(result, "job", job_window_json(sources->job, sources));
    json_object_set_new(result, "counters",
                        runtime_figures_json(sources->policies, FIGURES_COUNTERS, 0));
    put_misses(result, sources, sources->machine->spec.gpus);
    json_object_set_new(result, "gpus", gpus_json(sources, &oversubscribed));
    json_object_set_new(result, "links", links_json(sources));
    json_object_set_new(result, "allocations", allocations_json(sources->space));
    json_object_set_new(result, "traffic", traffic_json(sources->machine));
    return result;
}

json_t *result_json(const ResultSources *sources, const char *system, const char *policy,
                    const Config *config, Warnings *warnings)
{
    json_t *result = json_pack("{s:i, s:s}", "schema", RESULT_SCHEMA, "version", UMSIM_VERSION);
    put_name(result, "policy", policy);
    put_name(result, "system", system);
    put_name(result, "engine", fidelity_names[sources->fidelity]);
    put_trace(result, sources);
    json_object_set_new(result, "config", config_effective_json(config));
    put_times(result, &sources->observers->log);
    put_paging_totals(result, sources);
    put_moved(result, sources);
    put_time_totals(result, sources);
    put_page_use(result, sources);
    json_object_set_new(result, "energy", energy_json(sources));
    json_object_set_new(result, "host", host_use_json(sources));
    json_object_set_new(result, "job", job_window_json(sources->job, sources));
    json_object_set_new(result, "counters",
                        runtime_figures_json(sources->policies, FIGURES_COUNTERS, 0));
    json_object_set_new(result, "histograms",
                        runtime_figures_json(sources->policies, FIGURES_HISTOGRAMS, 0));
    json_object_set_new(result, "storage_bytes",
                        runtime_figures_json(sources->policies, FIGURES_STORAGE, 0));
    put_misses(result, sources, sources->machine->spec.gpus);
    put_fault_latency(result, &sources->driver->fault_latency);
    decision_log_put(&sources->policies->decisions, result);
    put_lists(result, sources);
    put_name(result, "regime", regime_of_result(result));
    json_object_set_new(result, "history", history_json(sources->observers));
    warn_about_outcome(warnings, sources, config);
    warn_of_host_use(warnings, sources);
    warn_of_idle_keys(warnings, sources, config);
    json_object_set_new(result, "warnings", warnings_json(warnings));
    return result;
}
