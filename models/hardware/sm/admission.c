#include "models/hardware/sm/admission.h"

#include "models/hardware/sm/wave_order.h"

void cta_supply_init(CtaSupply *supply, const GpuConfig *gpu, const GridPlan *plan,
                     GridProgress *progress, WarpShared *shared)
{
    const Launch *launch = plan->launch;
    *supply = (CtaSupply){.plan = plan,
                          .progress = progress,
                          .shared = shared,
                          .reader = launch->body->open(launch->body),
                          .cta_use = sm_use_of_cta(launch),
                          .ctas_per_sm = launch_ctas_per_sm(gpu, launch),
                          .waiting_for_room = launch->body->counts.ctas};
    pool_init(&supply->pool, sizeof(Cta) + launch_warps_per_cta(launch) * sizeof(Warp));
}

void cta_supply_clear(CtaSupply *supply)
{
    for (GList *link = supply->live.head; link; link = link->next) {
        CtaReader *reader = ((Cta *)link->data)->reader;
        reader->close(reader);
    }
    supply->reader->close(supply->reader);
    pool_clear(&supply->pool);
}

void cta_supply_resume(CtaSupply *supply, Cta *cta)
{
    g_queue_push_tail_link(&supply->resuming[cta->sm->gpu->id], &cta->waiting_link);
    supply->waiting_for_room++;
}

/* A trace need not list its idle CTAs, so a range that was assigned may hold none. */
static uint64_t next_cta_for(CtaSupply *supply, const Sm *sm)
{
    const GridHooks *hooks = &supply->plan->hooks;
    CtaRange *assigned = &supply->assigned[sm->gpu->id];
    for (;;) {
        uint64_t cta = assigned->next < assigned->end
                           ? supply->reader->find_cta(supply->reader, assigned->next)
                           : NO_CTA;
        if (cta < assigned->end) {
            assigned->next = cta + 1;
            return cta;
        }
        *assigned = hooks->next_ctas(hooks->owner, sm->gpu->id, sm->tlbs.sm);
        if (assigned->next >= assigned->end)
            return NO_CTA;
    }
}

static Cta *new_cta(CtaSupply *supply, const Sm *sm)
{
    uint64_t index = next_cta_for(supply, sm);
    if (index == NO_CTA)
        return NULL;
    Cta *cta = pool_take(&supply->pool);
    *cta = (Cta){.shared = supply->shared,
                 .reader = supply->reader->open_cta(supply->reader, index),
                 .index = index,
                 .all_link.data = cta,
                 .waiting_link.data = cta};
    g_queue_push_tail_link(&supply->live, &cta->all_link);
    supply->progress->ctas_started[sm->gpu->id]++;
    sm->gpu->sm_stats.ctas += supply->plan->is_kernel;
    return cta;
}

static bool has_room(const CtaDispatcher *dispatcher, const CtaSupply *supply, const Sm *sm)
{
    const GpuConfig *config = &sm->gpu->spec->config.gpu;
    return !admission_limit_closes(dispatcher->limit, sm->tlbs.sm, config->sms) &&
           (!sm->use.ctas || sm_use_fits(config, &sm->use, &supply->cta_use) ||
            admission_limit_spares(dispatcher->limit, sm->use.ctas, supply->ctas_per_sm));
}

static bool admit(CtaDispatcher *dispatcher, CtaSupply *supply, Sm *sm, uint64_t time_ps)
{
    if (!supply->waiting_for_room || !has_room(dispatcher, supply, sm))
        return false;
    GList *resuming = g_queue_pop_head_link(&supply->resuming[sm->gpu->id]);
    Cta *cta = resuming ? resuming->data : new_cta(supply, sm);
    if (!cta)
        return false;
    const Pace *pace = &supply->plan->pace;
    supply->waiting_for_room--;
    sm_use_change(&sm->use, &supply->cta_use, +1);
    cta->sm = sm;
    cta->holds_sm = true;
    if (resuming)
        cta_pass_grid_barrier(cta, time_ps);
    else
        cta_start(cta, pace->is_paced ? time_ps
                                      : resource_use(&dispatcher->starts, dispatcher->queue->now_ps,
                                                     time_ps, pace->cta_start_gap_ps));
    return true;
}

/* Each round of the wave goes to the SMs in a new order, as measured times require. */
void admit_wave(CtaDispatcher *dispatcher, CtaSupply *supply, uint64_t time_ps)
{
    uint32_t count = (uint32_t)dispatcher->sms->gpu->spec->config.gpu.sms;
    g_autofree uint32_t *order = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    for (bool admitted = true; admitted;) {
        admitted = false;
        for (uint32_t i = 0; i < count && supply->waiting_for_room; i++) {
            uint32_t sm = wave_order_draw(order, i, count, &dispatcher->random);
            admitted |= admit(dispatcher, supply, &dispatcher->sms[sm], time_ps);
        }
    }
}

void vacate_sm(CtaDispatcher *dispatcher, const CtaSupply *supply, Cta *cta, uint64_t time_ps)
{
    Sm *sm = cta->sm;
    sm_use_change(&sm->use, &supply->cta_use, -1);
    cta->holds_sm = false;
    for (guint i = 0; i < dispatcher->supplies->len; i++)
        while (admit(dispatcher, dispatcher->supplies->pdata[i], sm, time_ps))
            continue;
}

/* New CTAs are dealt to the SMs in turn. Otherwise an SM whose CTAs end together, as after a fault
 * replay, would take a run of neighbours, and merge faults that are in truth raised apart. */
uint64_t await_refill_turn(const CtaSupply *supply, const Cta *cta)
{
    const Pace *pace = &supply->plan->pace;
    if (pace->is_paced || !supply->waiting_for_room)
        return cta->latest_ps;
    Sm *sm = cta->sm;
    uint64_t turn_ps = MAX(cta->latest_ps, sm->next_refill_ps);
    sm->next_refill_ps = turn_ps + pace->cta_start_gap_ps * sm->gpu->spec->config.gpu.sms;
    return turn_ps;
}

static void admit_more(Event *event)
{
    CtaDispatcher *dispatcher = CONTAINER_OF(event, CtaDispatcher, event);
    dispatcher->event_is_scheduled = false;
    for (guint i = 0; i < dispatcher->supplies->len; i++)
        admit_wave(dispatcher, dispatcher->supplies->pdata[i], event->time_ps);
}

void cta_dispatcher_init(CtaDispatcher *dispatcher, EventQueue *queue, Sm *sms, Random random)
{
    *dispatcher = (CtaDispatcher){.event.run = admit_more,
                                  .queue = queue,
                                  .sms = sms,
                                  .random = random,
                                  .supplies = g_ptr_array_new()};
}

void cta_dispatcher_clear(CtaDispatcher *dispatcher)
{
    g_ptr_array_unref(dispatcher->supplies);
}

void cta_dispatcher_set_limit(CtaDispatcher *dispatcher, AdmissionLimit limit)
{
    bool is_looser = admission_limit_is_looser(limit, dispatcher->limit);
    dispatcher->limit = limit;
    if (!is_looser || dispatcher->event_is_scheduled)
        return;
    dispatcher->event_is_scheduled = true;
    event_schedule(dispatcher->queue, &dispatcher->event, dispatcher->queue->now_ps);
}
