/* The graphs of the DIMACS challenges: a problem line, and then arcs (a) or edges (e). */
#include "traces/workloads/graph_files/listing.h"

static bool parse_problem(Listing *listing, const Words *words, GError **error)
{
    if (listing->has_header || words->count != 4)
        return fail_input(error, "expected one size line: p PROBLEM VERTICES EDGES");
    listing->has_header = true;
    bool valid = word_to_number(words->at[2], "the number of vertices", 1, MOST_GRAPH_ROWS,
                                &listing->graph.rows, error) &&
                 word_to_number(words->at[3], "the number of edges", 1, MOST_LISTED_EDGES,
                                &listing->promised, error);
    listing->graph.columns = listing->graph.rows;
    return valid;
}

static bool parse_edge(Listing *listing, const Words *words, bool is_undirected, GError **error)
{
    if (!listing->has_header)
        return fail_input(error, "the size line must come first: p PROBLEM VERTICES EDGES");
    if (listing->listed && is_undirected != listing->is_undirected)
        return fail_input(error, "a graph has arcs (a) or edges (e), not both");
    listing->is_undirected = is_undirected;
    return words->count < 3 ? fail_input(error, "expected %s FROM TO", words->at[0])
                            : listing_add_promised(listing, words->at[1], words->at[2], error);
}

static bool read_line(Listing *listing, char *line, GError **error)
{
    Words words = words_split(line, " \t");
    switch (words.count ? g_ascii_tolower(*words.at[0]) : 'c') {
    case 'c':
    case 'n':
    case '#':
    case '%':
        return true;
    case 'p':
        return parse_problem(listing, &words, error);
    case 'a':
        return parse_edge(listing, &words, false, error);
    case 'e':
        return parse_edge(listing, &words, true, error);
    default:
        return fail_input(error, "a line starts with c, p, n, a or e, not '%.80s'", words.at[0]);
    }
}

static bool finish(Listing *listing, GError **error)
{
    return listing_check_promise(listing, error);
}

const GraphSyntax dimacs_syntax = {"a DIMACS graph", read_line, finish};
