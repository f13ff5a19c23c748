/* The nodes of a machine and the links between them, as its [link.NAME] sections give them. */
#pragma once

#include "models/hardware/fabric/link.h"
#include "sim/config/config.h"

typedef struct {
    GPtrArray *node_names; /* the GPUs come first */
    GPtrArray *links;
} LinkGraph;

typedef enum { NODE_GPU, NODE_CPU, NODE_SWITCH } NodeKind;

/* Nodes are named gpuN and cpuN, and any other name is a switch. */
NodeKind node_kind(const char *name);

void link_graph_declare(Config *config);

/* `bandwidths` has one for each LinkRole, which replaces that of its links unless it is
 * SETTING_AUTO. The graph must be cleared even if this fails. */
bool link_graph_read(LinkGraph *graph, Config *config, unsigned gpus, const uint64_t *bandwidths,
                     GError **error);
void link_graph_clear(LinkGraph *graph);

/* The node's number, or -1. */
int link_graph_find_node(const LinkGraph *graph, const char *name);

static inline Link *link_graph_link(const LinkGraph *graph, unsigned index)
{
    return graph->links->pdata[index];
}
