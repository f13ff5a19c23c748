#include "models/replay/placing/placer.h"

#include "models/policy_runtime/dispatch/launch_hooks.h"
#include "models/replay/placing/cpu_launch.h"
#include "models/replay/placing/hazards.h"

/* An item that has been submitted. */
typedef struct Node {
    UmsimLaunch launch; /* of a kernel. It is first, so that an array of nodes is one of these. */
    StreamEntry *entry;
    const Streams *streams;
    GPtrArray *predecessors; /* the nearest unfinished kernels behind it, when it was submitted */
    GSList *successors;      /* kernels that have it among those */
    size_t unfinished_predecessors;
    const struct Node *last_listed_by;
    GList link; /* among the unfinished */
} Node;

struct Placer {
    Event submission; /* runs once the host thread has to wait */
    Simulation *simulation;
    Hazards *hazards;
    Node *nodes; /* by item */
    GQueue unfinished;
    GPtrArray *submitted; /* kernels that the policy has yet to hear of */
    GHashTable *unplaced; /* of the others, a set of UmsimLaunch */
    uint64_t placed_unfinished;
    uint64_t decided_ps; /* when the policy's work so far is done */
    uint32_t workers;
    StreamEntry *last_given[]; /* by worker */
};

static Node *node_of(const Placer *placer, const TraceItem *item)
{
    return &placer->nodes[item - trace_at(placer->simulation->plan->trace, 0)];
}

static bool is_kernel(const Node *node)
{
    return node->entry->item->kind == ITEM_KERNEL;
}

/* ---- Asking the policy ---- */

static void give_to_worker(Placer *placer, Node *node, uint64_t time_ps)
{
    stream_entry_follow(node->entry, placer->last_given[node->launch.worker]);
    placer->last_given[node->launch.worker] = node->entry;
    placer->placed_unfinished++;
    streams_unblock(node->streams, node->entry, time_ps);
}

static void dispatch(Placer *placer, UmsimDispatch event, const GPtrArray *ready, uint64_t time_ps)
{
    Simulation *simulation = placer->simulation;
    g_autoptr(GArray) placements = g_array_new(FALSE, FALSE, sizeof(Placement));
    event.workers = placer->workers;
    event.ready = (const UmsimLaunch *const *)ready->pdata;
    event.ready_count = ready->len;
    uint64_t charged_ps =
        launch_hooks_dispatch(simulation->policies, &event,
                              &(PlacingRound){placer->workers, placer->unplaced, placements});
    uint64_t start_ps = MAX(time_ps, placer->decided_ps);
    placer->decided_ps = start_ps + charged_ps;
    simulation->driver->stats.work_ps[WORK_POLICY] += charged_ps;
    for (guint i = 0; i < placements->len; i++) {
        const Placement *placement = &g_array_index(placements, Placement, i);
        give_to_worker(placer, CONTAINER_OF(placement->launch, Node, launch),
                       start_ps + placement->charged_ps);
    }
    if (g_hash_table_size(placer->unplaced) && !placer->placed_unfinished)
        context_fail(simulation->policies->roles[ROLE_LAUNCH],
                     "left %u launches unplaced while every worker is idle",
                     g_hash_table_size(placer->unplaced));
}

static void announce_submitted(Event *event)
{
    Placer *placer = CONTAINER_OF(event, Placer, submission);
    g_autoptr(GPtrArray) submitted = placer->submitted;
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    placer->submitted = g_ptr_array_new();
    for (guint i = 0; i < submitted->len; i++) {
        Node *node = submitted->pdata[i];
        g_hash_table_add(placer->unplaced, &node->launch);
        for (guint j = 0; j < node->predecessors->len; j++) {
            Node *predecessor = node->predecessors->pdata[j];
            if (predecessor->entry->done)
                continue;
            predecessor->successors = g_slist_prepend(predecessor->successors, node);
            node->unfinished_predecessors++;
        }
        if (!node->unfinished_predecessors)
            g_ptr_array_add(ready, node);
    }
    dispatch(placer,
             (UmsimDispatch){.submitted = (const UmsimLaunch *const *)submitted->pdata,
                             .submitted_count = submitted->len},
             ready, event->time_ps);
}

void placer_finish(Placer *placer, const TraceItem *item, uint64_t time_ps)
{
    Node *node = node_of(placer, item);
    g_queue_unlink(&placer->unfinished, &node->link);
    if (!is_kernel(node))
        return;
    node->launch.end_ps = time_ps;
    placer->placed_unfinished--;
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    g_autoptr(GSList) successors = g_slist_reverse(g_steal_pointer(&node->successors));
    for (const GSList *link = successors; link; link = link->next) {
        Node *successor = link->data;
        if (!--successor->unfinished_predecessors && successor->launch.worker == UMSIM_NO_WORKER)
            g_ptr_array_add(ready, successor);
    }
    dispatch(placer, (UmsimDispatch){.ended = &node->launch}, ready, time_ps);
}

const UmsimLaunch *placer_start(Placer *placer, const TraceItem *kernel, uint64_t time_ps)
{
    UmsimLaunch *launch = &node_of(placer, kernel)->launch;
    launch->start_ps = time_ps;
    return launch;
}

/* ---- Dependences ---- */

static void add_kernel_hazards(Placer *placer, const Node *node, GPtrArray *leaders)
{
    for (const UmsimTouch *touch = node->launch.touches; touch; touch = touch->next)
        for (const UmsimRange *range = touch->ranges; range < touch->ranges + touch->range_count;
             range++)
            hazards_add(placer->hazards, (AddressRange){range->address, range->bytes},
                        range->written_bytes > 0, node->entry, leaders);
}

/* Without streams, the other items are ordered by their data too, and a sync waits for it all. */
static void add_other_hazards(Placer *placer, const Node *node, GPtrArray *leaders)
{
    const TraceItem *item = node->entry->item;
    if (item->kind == ITEM_COPY)
        hazards_add(placer->hazards, (AddressRange){item->copy_source, item->range.bytes}, false,
                    node->entry, leaders);
    if (item->kind == ITEM_COPY || item->kind == ITEM_FILL || item->kind == ITEM_DISCARD ||
        item->kind == ITEM_PREFETCH)
        hazards_add(placer->hazards, item->range, true, node->entry, leaders);
    for (uint32_t i = 0; item->kind == ITEM_HOST && i < item->host.range_count; i++)
        hazards_add(placer->hazards, item->host.ranges[i], item->host.writes, node->entry, leaders);
    for (const GList *link = placer->unfinished.head; item->kind == ITEM_SYNC && link;
         link = link->next)
        if (((const Node *)link->data)->streams == node->streams)
            g_ptr_array_add(leaders, ((const Node *)link->data)->entry);
}

static void add_predecessor(Node *node, Node *kernel)
{
    if (kernel->entry->done || kernel->last_listed_by == node)
        return;
    kernel->last_listed_by = node;
    g_ptr_array_add(node->predecessors, kernel);
}

static void follow(Node *node, Node *leader)
{
    if (leader == node || leader->entry->done)
        return;
    stream_entry_follow(node->entry, leader->entry);
    if (is_kernel(leader))
        add_predecessor(node, leader);
    for (guint i = 0; !is_kernel(leader) && i < leader->predecessors->len; i++)
        add_predecessor(node, leader->predecessors->pdata[i]);
}

static void describe_launch(const Simulation *simulation, Node *node, uint64_t launch_index)
{
    UmsimLaunch *launch = &node->launch;
    *launch = launch_hooks_describe(simulation->policies, launch_index);
    launch->gpu_time_ps = simulation->launch_times_ps[launch_index];
    launch->cpu_time_ps = cpu_launch_time_ps(simulation->plan, node->entry->item, launch);
}

void placer_add(Placer *placer, Streams *streams, StreamEntry *entry, UmsimProcessors gpus,
                uint64_t launch_index)
{
    bool ignores_streams = placer->simulation->plan->launch_config.ordering == ORDER_BY_DATA;
    Node *node = node_of(placer, entry->item);
    *node = (Node){
        .entry = entry, .streams = streams, .predecessors = g_ptr_array_new(), .link.data = node};
    g_autoptr(GPtrArray) leaders = g_ptr_array_new();
    if (!ignores_streams)
        streams_join(streams, entry, gpus, leaders);
    if (is_kernel(node)) {
        describe_launch(placer->simulation, node, launch_index);
        add_kernel_hazards(placer, node, leaders);
    } else if (ignores_streams) {
        add_other_hazards(placer, node, leaders);
    }
    for (guint i = 0; i < leaders->len; i++)
        follow(node, node_of(placer, ((const StreamEntry *)leaders->pdata[i])->item));
    g_queue_push_tail_link(&placer->unfinished, &node->link);
    entry->blockers++;
    if (!is_kernel(node)) {
        streams_unblock(streams, entry, entry->ready_ps);
        return;
    }
    node->launch.predecessors = (const UmsimLaunch *const *)node->predecessors->pdata;
    node->launch.predecessor_count = node->predecessors->len;
    if (!placer->submitted->len)
        event_schedule(streams->queue, &placer->submission, entry->ready_ps);
    g_ptr_array_add(placer->submitted, node);
}

Placer *placer_new(Simulation *simulation)
{
    const RunPlan *plan = simulation->plan;
    if (!simulation->policies->roles[ROLE_LAUNCH])
        return NULL;
    uint32_t workers =
        simulation->policies->world.gpu_workers + (uint32_t)plan->launch_config.cpu_workers;
    Placer *placer = g_malloc0(sizeof *placer + workers * sizeof(StreamEntry *));
    placer->submission.run = announce_submitted;
    placer->simulation = simulation;
    placer->hazards = hazards_new();
    placer->nodes = g_new0(Node, plan->trace->items->len);
    placer->submitted = g_ptr_array_new();
    placer->unplaced = g_hash_table_new(NULL, NULL);
    placer->workers = workers;
    return placer;
}

void placer_free(Placer *placer)
{
    for (size_t i = 0; i < placer->simulation->plan->trace->items->len; i++) {
        g_clear_pointer(&placer->nodes[i].predecessors, g_ptr_array_unref);
        g_slist_free(placer->nodes[i].successors);
    }
    g_ptr_array_unref(placer->submitted);
    g_hash_table_unref(placer->unplaced);
    hazards_free(placer->hazards);
    g_free(placer->nodes);
    g_free(placer);
}
