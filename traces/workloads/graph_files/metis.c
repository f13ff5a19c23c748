/* METIS graphs, as in the tenth DIMACS challenge: a header, and then a line of neighbours for each
 * vertex. An empty line is a vertex with none. */
#include "traces/workloads/graph_files/listing.h"

#include <string.h>

enum { MOST_VERTEX_WEIGHTS = 1024 };

/* The format's three digits say whether there are vertex sizes, vertex weights and edge weights. */
static bool parse_header(Listing *listing, const Words *words, GError **error)
{
    uint64_t format = 0, weights = 1;
    if (words->count < 2 || words->count > 4)
        return fail_input(error, "expected the size line: VERTICES EDGES [FORMAT [WEIGHTS]]");
    if (!word_to_number(words->at[0], "the number of vertices", 1, MOST_GRAPH_ROWS,
                        &listing->graph.rows, error) ||
        !word_to_number(words->at[1], "the number of edges", 1, MOST_LISTED_EDGES,
                        &listing->promised, error) ||
        (words->count > 2 && !word_to_number(words->at[2], "the format", 0, 111, &format, error)) ||
        (words->count > 3 && !word_to_number(words->at[3], "the number of weights", 0,
                                             MOST_VERTEX_WEIGHTS, &weights, error)))
        return false;
    if (format % 10 > 1 || format / 10 % 10 > 1)
        return fail_input(error, "the format is up to three digits, each 0 or 1");
    listing->has_header = true;
    listing->may_lack_sizes = format == 100;
    listing->graph.columns = listing->graph.rows;
    listing->words_before_items = (unsigned)(format / 100 + format / 10 % 10 * MAX(weights, 1));
    listing->words_per_item = 1 + (unsigned)(format % 10);
    return true;
}

static bool parse_vertex(Listing *listing, char *line, GError **error)
{
    unsigned before = listing->words_before_items, count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        uint64_t neighbour = 0;
        bool is_weight = count < before || (count - before) % listing->words_per_item;
        if (!count++ && listing->may_lack_sizes &&
            word_to_number(word, "", 1, listing->graph.rows, &neighbour, NULL))
            g_array_append_vals(listing->undecided,
                                &(uint64_t){listing->vertex << 32 | (neighbour - 1)}, 1);
        if (is_weight
                ? !word_check_value(word, error)
                : !word_to_number(word, "a neighbour", 1, listing->graph.rows, &neighbour, error))
            return false;
        if (is_weight)
            continue;
        if (++listing->listed > 2 * listing->promised)
            return fail_input(error, "more edges than the %" PRIu64 " that the size line gives",
                              listing->promised);
        listing_add(listing, listing->vertex, neighbour - 1);
    }
    listing->vertex++;
    return listing->may_lack_sizes ||
           (count >= before && (count - before) % listing->words_per_item == 0) ||
           fail_input(error, "a weight that the size line's format promises is missing");
}

static bool read_line(Listing *listing, char *line, GError **error)
{
    char first = line[strspn(line, " \t")];
    bool is_vertex_due = listing->vertex < listing->graph.rows;
    if (first == '%' || first == '#' || (!first && !is_vertex_due))
        return true;
    if (!listing->has_header) {
        Words words = words_split(line, " \t");
        return parse_header(listing, &words, error);
    }
    return is_vertex_due ? parse_vertex(listing, line, error)
                         : fail_input(error,
                                      "more lines than the %" PRIu64
                                      " vertices that the size line gives; an empty line is one",
                                      listing->graph.rows);
}

/* Editors drop the empty lines at a file's end, and the count of edges shows that they were. */
static bool finish(Listing *listing, GError **error)
{
    if (!listing->has_header)
        return listing_check_promise(listing, error);
    /* To gapbs, format 100 is a graph with no sizes, whose header counts every neighbour. */
    if (listing->may_lack_sizes && listing->listed + listing->undecided->len == listing->promised) {
        listing->listed = listing->promised;
        g_array_append_vals(listing->entries, listing->undecided->data, listing->undecided->len);
        return true;
    }
    /* It also writes directed graphs, whose header counts each edge once. */
    bool is_directed =
        listing->listed == listing->promised && listing->vertex == listing->graph.rows;
    return listing->listed == 2 * listing->promised || is_directed ||
           fail_input(error,
                      "the file ends with %" PRIu64 " neighbours of %" PRIu64
                      " vertices, where its %" PRIu64 " edges need %" PRIu64,
                      listing->listed, listing->vertex, listing->promised, 2 * listing->promised);
}

const GraphSyntax metis_syntax = {"a METIS graph", read_line, finish};
