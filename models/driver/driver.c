#include "models/driver/driver.h"

#include "models/driver/faults.h"
#include "models/driver/migration/frames.h"
#include "models/driver/migration/residency.h"
#include "models/driver/state/va_space.h"
#include "models/hardware/memory/remote_cache.h"
#include "models/observers/checker.h"
#include "models/observers/compulsory.h"
#include "models/observers/page_history.h"
#include "models/policy_runtime/api/links.h"

enum { MOST_TURNS_WITHOUT_PROGRESS = 2000000 };

/* The real driver's order: self, fast GPU, fast CPU, other reachable GPU, CPU, the rest. */
static unsigned distance(const Driver *driver, UmsimProcessor from, UmsimProcessor home)
{
    if (from == home)
        return 0;
    if (driver->machine->topology->fast_to[home] & UMSIM_ONLY(from))
        return home == UMSIM_CPU ? 2 : 1;
    if (home == UMSIM_CPU)
        return 4;
    return can_reach(driver, from, home) ? 3 : 5;
}

static void order_by_distance(Driver *driver)
{
    UMSIM_FOR_EACH_PROCESSOR (from, driver->everyone) {
        uint8_t *next = driver->by_distance[from];
        for (unsigned wanted = 0; wanted <= 5; wanted++)
            UMSIM_FOR_EACH_PROCESSOR (home, driver->everyone)
                if (distance(driver, from, home) == wanted)
                    *next++ = (uint8_t)home;
    }
}

static void observe(void *data, const UmsimAccess *access)
{
    Driver *driver = data;
    UmsimAccess resolved;
    if (G_UNLIKELY(access->home == UMSIM_STRIPED)) {
        resolved = *access;
        resolved.home =
            umsim_processors_next(umsim_copies(access->block, access->page), UMSIM_GPU(0));
        access = &resolved;
    }
    if (access->writes && driver->machine->line_caches->len)
        line_caches_note_write(driver->machine, access);
    if (driver->checking)
        check_access(driver, access);
    if (driver->rehearsed)
        future_record(driver->rehearsed, access);
    if (driver->future)
        future_tick_off(driver->future, access);
    if (access->requester != UMSIM_CPU)
        POLICIES_TELL(&driver->policies, on_access, access);
}

Driver *driver_new(Machine *machine, const DriverOptions *options, GError **error)
{
    const MachineConfig *hardware = &machine->config;
    Driver *driver = g_new0(Driver, 1);
    driver->machine = machine;
    driver->queue = machine->queue;
    driver->timeline = options->timeline;
    driver->checking = options->checking;
    driver->trace = options->trace;
    driver->spreads = options->spreads;
    driver->rehearsed = options->rehearsed;
    driver->everyone = machine->all_gpus | UMSIM_ONLY(UMSIM_CPU);
    driver->facts = (UmsimMachine){
        .gpu_count = machine->topology->gpu_count,
        .sms_per_gpu = (unsigned)hardware->gpu.sms,
        .gpus = machine->all_gpus,
        .page_bytes = hardware->host.page_bytes,
        .pages_per_block = machine->geometry.pages_per_block,
        .pages_per_frame = (unsigned)(hardware->gpu.frame_bytes / hardware->host.page_bytes),
        .has_access_counters = hardware->counters.enabled,
    };
    driver_config_read(options->config, &driver->config);
    driver->history = page_history_new(0);
    uint64_t migration_bytes = driver->config.migration_bytes == SETTING_AUTO
                                   ? UINT64_C(1) << machine->geometry.fixed_shift
                                   : driver->config.migration_bytes;
    driver->facts.pages_per_gpu_page = (unsigned)MAX(1, migration_bytes / driver->facts.page_bytes);
    order_by_distance(driver);
    address_space_init(driver);
    frames_init(driver);
    gpu_faults_init(driver);
    driver->background = worker_new(driver, sizeof(Worker), UMSIM_NOWHERE, 0);
    machine->hooks = (DriverHooks){.driver = driver,
                                   .first_use = address_space_first_use,
                                   .tally_at = address_space_tally_at,
                                   .interrupt = gpu_faults_interrupt,
                                   .cpu_fault = cpu_fault_begin};
    if (!policy_host_start(driver, options->config, options->catalog, options->seed, error)) {
        driver_free(driver);
        return NULL;
    }
    if (policy_host_needs(&driver->policies, UMSIM_NEEDS_FUTURE) && !driver->rehearsed)
        driver->future = future_new();
    hardware_services_connect(driver);
    if (driver->checking || line_caches_watch_writes(machine) || driver->future ||
        driver->rehearsed || policy_host_sees_accesses(&driver->policies))
        machine->hooks.observe = observe;
    address_space_add_stand_in(driver);
    return driver;
}

void driver_free(Driver *driver)
{
    policy_host_stop(&driver->policies);
    program_facts_free(driver->program_facts);
    future_free(driver->future);
    gpu_faults_clear(driver);
    while (driver->workers.head)
        worker_free(driver->workers.head->data);
    g_queue_clear(&driver->sleepers);
    g_queue_clear_full(&driver->actions, g_free);
    frames_clear(driver);
    address_space_clear(driver);
    page_history_free(driver->history);
    g_free(driver);
}

void driver_settle_stats(Driver *driver)
{
    const UmsimPages all = umsim_pages_range(0, driver->facts.pages_per_block);
    for (guint i = 0; i < driver->blocks->len; i++)
        UMSIM_FOR_EACH_PROCESSOR (processor, driver->everyone)
            residency_judge_prefetches(driver, driver->blocks->pdata[i], processor, all);
}

void driver_reset_stats(Driver *driver)
{
    driver_settle_stats(driver);
    driver->stats = (DriverStats){0};
    compulsory_restart(driver);
    UMSIM_FOR_EACH_PROCESSOR (gpu, driver->facts.gpus)
        driver->stats.gpus[gpu].peak_frames = driver->memories[gpu].filled;
    driver->unallocated.stats = (AllocationStats){0};
    for (guint i = 0; i < driver->allocations->len; i++)
        if (driver->allocations->pdata[i])
            ((Allocation *)driver->allocations->pdata[i])->stats = (AllocationStats){0};
    policy_host_reset_counters(&driver->policies);
}

void driver_note_turn(Driver *driver)
{
    if (driver->last_progress != driver->machine->progress)
        driver->turns_without_progress = 0;
    driver->last_progress = driver->machine->progress;
    if (++driver->turns_without_progress == MOST_TURNS_WITHOUT_PROGRESS)
        driver_fail_stuck(driver, "the driver keeps working, but no access completes");
}

void driver_fail_stuck(Driver *driver, const char *symptom)
{
    g_autoptr(GString) text = g_string_new(symptom);
    UMSIM_FOR_EACH_PROCESSOR (gpu, driver->facts.gpus)
        fault_unit_describe(&driver->machine->gpus[gpu], text);
    event_queue_fail(driver->queue, SIM_ERROR_RUN, "stuck at %" PRIu64 " ns: %s",
                     ps_to_ns(driver->queue->now_ps), text->str);
}
