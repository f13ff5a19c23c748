#include "models/analytic/profile/access_order.h"

typedef enum { WARP_RUNNING, WARP_AT_BARRIER, WARP_AT_GRID_BARRIER, WARP_ENDED } WarpState;

typedef struct {
    OpSpan ops;
    uint16_t accesses_left; /* in this round */
    uint8_t state;
    bool has_more_ops;
} OrderedWarp;

typedef struct {
    CtaReader *reader;
    uint32_t slot, live_warps, warps_at_barrier;
    bool at_grid_barrier;
    OrderedWarp warps[];
} OrderedCta;

typedef struct {
    uint64_t next_cta, end_cta;
    GQueue running;  /* oldest first */
    GQueue parked;   /* at the grid barrier */
    GQueue resuming; /* past it, and waiting for room */
    GArray *free_slots;
    uint32_t slots_made;
} OrderedGpu;

typedef struct {
    const OrderVisitor *visitor;
    BodyReader *reader;
    uint64_t resident_ctas;
    uint16_t accesses_per_round;
} Order;

uint64_t resident_ctas_per_sm(const GpuConfig *gpu, const Launch *launch)
{
    uint64_t threads = (uint64_t)launch_warps_per_cta(launch) * WARP_LANES;
    uint64_t ctas = MIN(gpu->ctas_per_sm, gpu->threads_per_sm / threads);
    if (launch->registers)
        ctas = MIN(ctas, gpu->registers_per_sm / (threads * launch->registers));
    if (launch->shared_bytes)
        ctas = MIN(ctas, gpu->shared_bytes_per_sm / launch->shared_bytes);
    return MAX(ctas, 1);
}

const Route *target_peer_route(const AnalyticTarget *target, unsigned gpu)
{
    UmsimProcessor from = UMSIM_GPU(gpu), peer = UMSIM_GPU((gpu + 1) % target->gpus);
    bool is_reachable = peer != from && target->topology->can_reach[peer] & UMSIM_ONLY(from);
    return &target->topology->routes[from][is_reachable ? peer : UMSIM_CPU];
}

void target_share_of_ctas(const AnalyticTarget *target, const TraceItem *kernel, unsigned gpu,
                          uint64_t *first, uint64_t *end)
{
    uint64_t ctas = launch_ctas(&kernel->launch);
    if (kernel->gpu != NO_GPU && !target->spread) {
        *first = 0;
        *end = kernel->gpu == (int)gpu ? ctas : 0;
        return;
    }
    uint64_t share = ctas / target->gpus, extra = ctas % target->gpus;
    *first = gpu * share + MIN(gpu, extra);
    *end = *first + share + (gpu < extra);
}

/* Until the warp has made its accesses, reached a barrier or ended. */
static void run_warp(const Order *order, OrderedCta *cta, uint32_t index)
{
    OrderedWarp *warp = &cta->warps[index];
    uint16_t accesses_left = warp->accesses_left;
    while (warp->state == WARP_RUNNING) {
        if (warp->ops.next == warp->ops.end && warp->has_more_ops)
            warp->has_more_ops = cta->reader->next_ops(cta->reader, index, &warp->ops);
        if (warp->ops.next == warp->ops.end) {
            warp->state = WARP_ENDED;
            cta->live_warps--;
            break;
        }
        const TraceOp *op = warp->ops.next;
        for (; op != warp->ops.end && op->kind < OP_BAR && (accesses_left || !op_is_access(op));
             op++)
            accesses_left -= op_is_access(op);
        if (op != warp->ops.end && op->kind >= OP_BAR) {
            warp->state = op->kind == OP_BAR ? WARP_AT_BARRIER : WARP_AT_GRID_BARRIER;
            cta->warps_at_barrier += op->kind == OP_BAR;
            cta->at_grid_barrier |= op->kind == OP_GRIDBAR;
            op++;
        }
        if (op == warp->ops.next)
            break;
        order->visitor->ops(order->visitor->user, cta->slot, (OpSpan){warp->ops.next, op});
        warp->ops.next = op;
    }
    warp->accesses_left = accesses_left;
}

static void release_warps(OrderedCta *cta, WarpState state)
{
    for (uint32_t i = 0; i < cta->reader->warps; i++)
        if (cta->warps[i].state == state)
            cta->warps[i].state = WARP_RUNNING;
}

static void run_cta(const Order *order, OrderedCta *cta)
{
    for (uint32_t i = 0; i < cta->reader->warps; i++)
        cta->warps[i].accesses_left = order->accesses_per_round;
    for (;;) {
        for (uint32_t i = 0; i < cta->reader->warps; i++)
            run_warp(order, cta, i);
        if (!cta->live_warps || cta->warps_at_barrier < cta->live_warps)
            return;
        cta->warps_at_barrier = 0;
        release_warps(cta, WARP_AT_BARRIER);
    }
}

static OrderedCta *open_next_cta(const Order *order, OrderedGpu *gpu)
{
    BodyReader *reader = order->reader;
    uint64_t index =
        gpu->next_cta < gpu->end_cta ? reader->find_cta(reader, gpu->next_cta) : NO_CTA;
    gpu->next_cta = index < gpu->end_cta ? index + 1 : gpu->end_cta;
    if (index >= gpu->end_cta)
        return NULL;
    CtaReader *cursor = reader->open_cta(reader, index);
    OrderedCta *cta = g_malloc(sizeof *cta + cursor->warps * sizeof(OrderedWarp));
    *cta = (OrderedCta){.reader = cursor, .live_warps = cursor->warps};
    for (uint32_t i = 0; i < cursor->warps; i++)
        cta->warps[i] = (OrderedWarp){.has_more_ops = true};
    return cta;
}

/* Gives the CTA its turn, and queues it for the next unless it has ended. */
static void take_turn(const Order *order, OrderedGpu *gpu, OrderedCta *cta)
{
    run_cta(order, cta);
    if (cta->live_warps && !cta->at_grid_barrier) {
        g_queue_push_tail(&gpu->running, cta);
        return;
    }
    g_array_append_val(gpu->free_slots, cta->slot);
    if (cta->live_warps) {
        g_queue_push_tail(&gpu->parked, cta);
    } else {
        cta->reader->close(cta->reader);
        g_free(cta);
    }
}

/* New CTAs are opened only as their turns come, so that short ones never leave the CPU's cache. */
static bool run_round(const Order *order, OrderedGpu *gpu, unsigned number)
{
    if (!gpu->running.length && !gpu->resuming.length && gpu->next_cta == gpu->end_cta)
        return false;
    if (order->visitor->begin_round)
        order->visitor->begin_round(order->visitor->user, number);
    guint carried = gpu->running.length, slots_free = gpu->free_slots->len, slots_taken = 0;
    for (guint i = 0; i < carried; i++)
        take_turn(order, gpu, g_queue_pop_head(&gpu->running));
    for (uint64_t held = carried; held < order->resident_ctas; held++) {
        OrderedCta *cta =
            gpu->resuming.length ? g_queue_pop_head(&gpu->resuming) : open_next_cta(order, gpu);
        if (!cta)
            break;
        cta->slot = slots_taken < slots_free
                        ? g_array_index(gpu->free_slots, uint32_t, slots_taken++)
                        : gpu->slots_made++;
        take_turn(order, gpu, cta);
    }
    if (slots_taken)
        g_array_remove_range(gpu->free_slots, 0, slots_taken);
    return true;
}

static bool pass_grid_barrier(OrderedGpu *gpu)
{
    for (OrderedCta *cta; (cta = g_queue_pop_head(&gpu->parked));) {
        cta->at_grid_barrier = false;
        release_warps(cta, WARP_AT_GRID_BARRIER);
        g_queue_push_tail(&gpu->resuming, cta);
    }
    return gpu->resuming.length;
}

bool access_order_visit(const AnalyticTarget *target, const TraceItem *kernel,
                        const OrderVisitor *visitor, GError **error)
{
    const GpuConfig *config = &target->hardware->gpu;
    const Launch *launch = &kernel->launch;
    Order order = {visitor, launch->body->open(launch->body),
                   config->sms * resident_ctas_per_sm(config, launch),
                   (uint16_t)config->loads_in_flight};
    g_autofree OrderedGpu *gpus = g_new0(OrderedGpu, target->gpus);
    for (unsigned i = 0; i < target->gpus; i++) {
        target_share_of_ctas(target, kernel, i, &gpus[i].next_cta, &gpus[i].end_cta);
        gpus[i].free_slots = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    }
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (unsigned i = 0; i < target->gpus; i++)
            goes_on |= run_round(&order, &gpus[i], i);
        if (goes_on)
            continue;
        for (unsigned i = 0; i < target->gpus; i++)
            goes_on |= pass_grid_barrier(&gpus[i]);
        if (goes_on && visitor->pass_grid_barrier)
            visitor->pass_grid_barrier(visitor->user);
    }
    for (unsigned i = 0; i < target->gpus; i++)
        g_array_unref(gpus[i].free_slots);
    return body_reader_finish(order.reader, error);
}
