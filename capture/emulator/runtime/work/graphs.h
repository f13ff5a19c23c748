/* Graphs, built by calls or captured from streams. A launch runs the nodes one after another. */
#pragma once

#include "capture/emulator/runtime/work/operations.h"

typedef struct Node Node;
struct Node {
    Operation operation;
    int device;
    uint64_t id;        /* which its copies in other graphs keep */
    GPtrArray *earlier; /* the nodes that it depends on */
};

struct Graph {
    GPtrArray *nodes;
};

Graph *graph_new(void);
void graph_free(Graph *graph);

/* It keeps a copy of the operation. */
Node *graph_add(Graph *graph, const Operation *operation, int device, Node *const *earlier,
                size_t count);

/* Adds copies of the other's nodes, each after all that it depends on, as one chain that follows
 * `earlier`. Returns the chain's end, or null if the nodes depend on each other in a cycle. */
Node *graph_append(Graph *graph, const Graph *other, Node *const *earlier, size_t count);

/* The graph's copy of that node, or null. */
Node *graph_find(const Graph *graph, const Node *original);
