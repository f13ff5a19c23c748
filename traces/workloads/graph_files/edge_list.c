/* A line for each edge, as SNAP and KONECT publish graphs. Vertices keep their numbers, from 0. */
#include "traces/workloads/graph_files/listing.h"

#include <string.h>

/* SNAP says "# Undirected graph" and "# Nodes: N Edges: M", and KONECT "% sym". */
static void read_comment(Listing *listing, const char *comment)
{
    g_autofree char *text = g_ascii_strdown(comment + strspn(comment, "#% \t"), -1);
    const char *edges = g_str_has_prefix(text, "nodes:") ? strstr(text, "edges:") : NULL;
    listing->is_undirected |=
        g_str_has_prefix(text, "undirected graph") || g_str_has_prefix(text, "sym ");
    if (edges)
        listing->promised = g_ascii_strtoull(edges + strlen("edges:"), NULL, 10);
}

static bool read_line(Listing *listing, char *line, GError **error)
{
    line += strspn(line, " \t");
    if (*line == '#' || *line == '%') {
        if (!listing->listed)
            read_comment(listing, line);
        return true;
    }
    line[strcspn(line, "#")] = '\0';
    Words words = words_split(line, " \t,;\"");
    if (!words.count)
        return true;
    bool is_first = !listing->has_header;
    listing->has_header = true;
    if (is_first && words.count > 1 && g_ascii_isalpha(*words.at[0]) &&
        g_ascii_isalpha(*words.at[1]))
        return true;
    if (!listing->listed)
        listing->words_per_item = words.count;
    if (words.count < 2)
        return fail_input(error, "expected an edge: FROM TO");
    if (words.count != listing->words_per_item)
        return fail_input(error, "this line has %u fields, and the first edge had %u", words.count,
                          listing->words_per_item);
    uint64_t from = 0, to = 0;
    if (!word_to_number(words.at[0], "a vertex", 0, MOST_GRAPH_ROWS - 1, &from, error) ||
        !word_to_number(words.at[1], "a vertex", 0, MOST_GRAPH_ROWS - 1, &to, error))
        return false;
    if (++listing->listed > MOST_LISTED_EDGES)
        return fail_input(error, "more edges than the limit of %" PRIu64, MOST_LISTED_EDGES);
    listing->graph.rows = listing->graph.columns = MAX(listing->graph.rows, MAX(from, to) + 1);
    listing_add(listing, from, to);
    return true;
}

static bool finish(Listing *listing, GError **error)
{
    return listing->listed || fail_input(error, "the file holds no edges");
}

const GraphSyntax edge_list_syntax = {"an edge list", read_line, finish};
