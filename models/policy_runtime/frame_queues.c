/* Binary heaps. A raised rank is only noted, and sinks when it reaches the top. A frame found to be
 * in use is set aside until that can have changed, so that one search does not repeat another. */
#include "models/policy_runtime/frame_queues.h"

typedef enum { UNQUEUED, IN_HEAP, SET_ASIDE } Standing;

typedef struct {
    uint64_t rank;
    uint64_t joined;
    uint32_t queue, position;
    Standing standing;
} Member;

typedef struct {
    uint64_t key; /* at most the member's rank */
    uint64_t joined;
    UmsimFrame frame;
} Node;

typedef struct {
    GArray *frames;
    uint64_t since; /* the count of releases, or of ended claims too, when they were last tried */
} Aside;

struct FrameQueues {
    const FramePool *pool;
    const Holds *holds;
    GArray *members;  /* by frame */
    GPtrArray *heaps; /* by queue: null, or a GArray of Node */
    Aside held, claimed;
    uint64_t joins;
};

static void free_heap(void *heap)
{
    if (heap)
        g_array_unref(heap);
}

FrameQueues *frame_queues_new(const FramePool *pool, const Holds *holds)
{
    FrameQueues *queues = g_new(FrameQueues, 1);
    *queues = (FrameQueues){.pool = pool,
                            .holds = holds,
                            .members = g_array_new(FALSE, TRUE, sizeof(Member)),
                            .heaps = g_ptr_array_new_with_free_func(free_heap),
                            .held.frames = g_array_new(FALSE, FALSE, sizeof(UmsimFrame)),
                            .claimed.frames = g_array_new(FALSE, FALSE, sizeof(UmsimFrame))};
    return queues;
}

void frame_queues_free(FrameQueues *queues)
{
    if (!queues)
        return;
    g_array_unref(queues->members);
    g_ptr_array_unref(queues->heaps);
    g_array_unref(queues->held.frames);
    g_array_unref(queues->claimed.frames);
    g_free(queues);
}

static Member *member_of(const FrameQueues *queues, UmsimFrame frame)
{
    return &g_array_index(queues->members, Member, frame);
}

static bool precedes(const Node *a, const Node *b)
{
    return a->key != b->key ? a->key < b->key : a->joined < b->joined;
}

static void put_node(FrameQueues *queues, Node *nodes, uint32_t position, Node node)
{
    nodes[position] = node;
    member_of(queues, node.frame)->position = position;
}

/* Puts the node where it belongs, starting from a hole at `position`. */
static void sift(FrameQueues *queues, GArray *heap, uint32_t position, Node node)
{
    Node *nodes = &g_array_index(heap, Node, 0);
    for (; position && precedes(&node, &nodes[(position - 1) / 2]); position = (position - 1) / 2)
        put_node(queues, nodes, position, nodes[(position - 1) / 2]);
    for (uint32_t child; (child = 2 * position + 1) < heap->len; position = child) {
        child += child + 1 < heap->len && precedes(&nodes[child + 1], &nodes[child]);
        if (!precedes(&nodes[child], &node))
            break;
        put_node(queues, nodes, position, nodes[child]);
    }
    put_node(queues, nodes, position, node);
}

static void insert(FrameQueues *queues, UmsimFrame frame)
{
    Member *member = member_of(queues, frame);
    if (member->queue >= queues->heaps->len)
        g_ptr_array_set_size(queues->heaps, (int)member->queue + 1);
    if (!queues->heaps->pdata[member->queue])
        queues->heaps->pdata[member->queue] = g_array_new(FALSE, FALSE, sizeof(Node));
    GArray *heap = queues->heaps->pdata[member->queue];
    member->standing = IN_HEAP;
    g_array_set_size(heap, heap->len + 1);
    sift(queues, heap, heap->len - 1, (Node){member->rank, member->joined, frame});
}

void frame_queues_remove(FrameQueues *queues, UmsimFrame frame)
{
    if (!queues || frame >= queues->members->len)
        return;
    Member *member = member_of(queues, frame);
    if (member->standing == IN_HEAP) {
        GArray *heap = queues->heaps->pdata[member->queue];
        Node last = g_array_index(heap, Node, heap->len - 1);
        g_array_set_size(heap, heap->len - 1);
        if (member->position < heap->len)
            sift(queues, heap, member->position, last);
    }
    member->standing = UNQUEUED;
}

static void join(FrameQueues *queues, UmsimFrame frame, uint32_t queue, uint64_t rank)
{
    if (frame >= queues->members->len)
        g_array_set_size(queues->members, frame + 1);
    frame_queues_remove(queues, frame);
    *member_of(queues, frame) = (Member){.rank = rank, .joined = queues->joins++, .queue = queue};
    insert(queues, frame);
}

void frame_queues_rank(FrameQueues *queues, UmsimFrame frame, uint32_t queue, uint64_t rank)
{
    Member *member = frame < queues->members->len ? member_of(queues, frame) : NULL;
    if (!member || member->standing == UNQUEUED || member->queue != queue) {
        join(queues, frame, queue, rank);
        return;
    }
    bool falls = rank < member->rank;
    member->rank = rank;
    if (falls && member->standing == IN_HEAP)
        sift(queues, queues->heaps->pdata[queue], member->position,
             (Node){rank, member->joined, frame});
}

static void bring_back(FrameQueues *queues, Aside *aside, uint64_t now)
{
    if (aside->since == now)
        return;
    aside->since = now;
    for (guint i = 0; i < aside->frames->len; i++) {
        UmsimFrame frame = g_array_index(aside->frames, UmsimFrame, i);
        if (member_of(queues, frame)->standing == SET_ASIDE)
            insert(queues, frame);
    }
    g_array_set_size(aside->frames, 0);
}

UmsimFrame frame_queues_lowest(FrameQueues *queues, uint32_t queue, uint64_t *rank)
{
    const FramePool *pool = queues->pool;
    if (queue >= queues->heaps->len || !queues->heaps->pdata[queue])
        return UMSIM_NO_FRAME;
    bring_back(queues, &queues->held, queues->holds->releases);
    bring_back(queues, &queues->claimed, pool->claims_ended + queues->holds->releases);
    for (GArray *heap = queues->heaps->pdata[queue]; heap->len;) {
        Node top = g_array_index(heap, Node, 0);
        Member *member = member_of(queues, top.frame);
        if (top.key != member->rank) {
            sift(queues, heap, 0, (Node){member->rank, top.joined, top.frame});
        } else if (frame_is_evictable(pool, top.frame)) {
            if (rank)
                *rank = member->rank;
            return top.frame;
        } else {
            bool is_claimed = frame_is_claimed(pool, top.frame);
            frame_queues_remove(queues, top.frame);
            member->standing = SET_ASIDE;
            g_array_append_val((is_claimed ? queues->claimed : queues->held).frames, top.frame);
        }
    }
    return UMSIM_NO_FRAME;
}
