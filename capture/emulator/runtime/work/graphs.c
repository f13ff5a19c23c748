#include "capture/emulator/runtime/work/graphs.h"

static void node_free(void *data)
{
    Node *node = data;
    operation_clear(&node->operation);
    g_ptr_array_unref(node->earlier);
    g_free(node);
}

Graph *graph_new(void)
{
    return g_memdup2(&(Graph){g_ptr_array_new_with_free_func(node_free)}, sizeof(Graph));
}

void graph_free(Graph *graph)
{
    g_ptr_array_unref(graph->nodes);
    g_free(graph);
}

Node *graph_add(Graph *graph, const Operation *operation, int device, Node *const *earlier,
                size_t count)
{
    static uint64_t ids;
    Node node = {operation_copy(operation), device, ++ids, g_ptr_array_new()};
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(node.earlier, earlier[i]);
    g_ptr_array_add(graph->nodes, g_memdup2(&node, sizeof node));
    return graph->nodes->pdata[graph->nodes->len - 1];
}

static bool is_ready(const Node *node, GHashTable *added)
{
    for (guint i = 0; i < node->earlier->len; i++)
        if (!g_hash_table_contains(added, node->earlier->pdata[i]))
            return false;
    return !g_hash_table_contains(added, node);
}

/* Nodes nearly always depend only on older ones, so one pass is enough. */
Node *graph_append(Graph *graph, const Graph *other, Node *const *earlier, size_t count)
{
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    Node *last = other->nodes->len ? NULL : graph_add(graph, &(Operation){0}, 0, earlier, count);
    for (guint before = 0; g_hash_table_size(added) < other->nodes->len;
         before = g_hash_table_size(added)) {
        for (guint i = 0; i < other->nodes->len; i++) {
            Node *node = other->nodes->pdata[i];
            if (!is_ready(node, added))
                continue;
            last = graph_add(graph, &node->operation, node->device, last ? &last : earlier,
                             last ? 1 : count);
            last->id = node->id;
            g_hash_table_add(added, node);
        }
        if (g_hash_table_size(added) == before)
            return NULL;
    }
    return last;
}

Node *graph_find(const Graph *graph, const Node *original)
{
    for (guint i = 0; i < graph->nodes->len; i++)
        if (((const Node *)graph->nodes->pdata[i])->id == original->id)
            return graph->nodes->pdata[i];
    return NULL;
}
