#include "models/setup/import/wiring.h"

Wiring *wiring_new(void)
{
    Wiring *wiring = g_new0(Wiring, 1);
    wiring->switches = g_array_new(FALSE, FALSE, sizeof(PcieNode));
    return wiring;
}

void wiring_free(Wiring *wiring)
{
    g_array_unref(wiring->switches);
    g_free(wiring);
}

int wiring_add_switch(Wiring *wiring, PcieNode node)
{
    return (int)g_array_append_val(wiring->switches, node)->len - 1;
}

PcieNode *wiring_switch(const Wiring *wiring, int number)
{
    return &g_array_index(wiring->switches, PcieNode, number);
}

static unsigned number_sockets(Wiring *wiring)
{
    unsigned names[TRACE_MOST_GPUS], count = 0;
    for (PcieNode *gpu = wiring->gpus; gpu < wiring->gpus + wiring->gpu_count; gpu++) {
        unsigned number = 0;
        while (number < count && names[number] != gpu->socket)
            number++;
        names[number] = gpu->socket;
        count = MAX(count, number + 1);
        gpu->socket = number;
    }
    return count;
}

typedef struct {
    unsigned branches; /* that lead to GPUs */
    int new_number;
} SwitchUse;

/* The narrowest of the links that a bridge joined stands for them all. */
static PcieNode keep_node(Wiring *wiring, const GArray *old, SwitchUse *uses, PcieNode node)
{
    while (node.parent != NO_SWITCH && uses[node.parent].branches < 2) {
        const PcieNode *bridge = &g_array_index(old, PcieNode, node.parent);
        if (bridge->bandwidth && (!node.bandwidth || bridge->bandwidth < node.bandwidth))
            node.bandwidth = bridge->bandwidth;
        node.parent = bridge->parent;
    }
    if (node.parent == NO_SWITCH)
        return node;
    SwitchUse *use = &uses[node.parent];
    if (use->new_number == NO_SWITCH) {
        PcieNode parent = g_array_index(old, PcieNode, node.parent);
        parent.socket = node.socket;
        use->new_number = wiring_add_switch(wiring, keep_node(wiring, old, uses, parent));
    }
    node.parent = use->new_number;
    return node;
}

unsigned wiring_simplify(Wiring *wiring)
{
    unsigned sockets = number_sockets(wiring);
    g_autoptr(GArray) old = wiring->switches;
    g_autofree SwitchUse *uses = g_new0(SwitchUse, old->len + 1);
    wiring->switches = g_array_new(FALSE, FALSE, sizeof(PcieNode));
    for (guint i = 0; i < old->len; i++)
        uses[i].new_number = NO_SWITCH;
    for (unsigned gpu = 0; gpu < wiring->gpu_count; gpu++)
        for (int above = wiring->gpus[gpu].parent; above != NO_SWITCH && !uses[above].branches++;)
            above = g_array_index(old, PcieNode, above).parent;
    for (unsigned gpu = 0; gpu < wiring->gpu_count; gpu++)
        wiring->gpus[gpu] = keep_node(wiring, old, uses, wiring->gpus[gpu]);
    return sockets;
}

unsigned wiring_depth(const Wiring *wiring)
{
    unsigned deepest = 0;
    for (unsigned gpu = 0; gpu < wiring->gpu_count; gpu++) {
        unsigned links = 1;
        for (int above = wiring->gpus[gpu].parent; above != NO_SWITCH; links++)
            above = wiring_switch(wiring, above)->parent;
        deepest = MAX(deepest, links);
    }
    return deepest;
}
