/* What the graph formats share: lines of words, and the edges that they have listed so far. */
#pragma once

#include "traces/workloads/toolkit/graph.h"

#define MOST_LISTED_EDGES (UINT64_C(1) << 30)

typedef struct {
    Graph graph;       /* its size */
    GArray *entries;   /* row << 32 | column, both from 0 */
    GArray *undecided; /* more of them, if the counts turn out to say so */
    bool may_lack_sizes;
    bool is_undirected, has_header;
    bool lacks_banner;
    uint64_t promised, listed; /* lines, or whatever else the format's header counts */
    unsigned words_per_item, words_before_items;
    uint64_t vertex; /* whose line comes next, in a format that has one for each */
} Listing;

/* Neither locates its error. `read_line` may change the line. */
typedef struct {
    const char *title;
    bool (*read_line)(Listing *listing, char *line, GError **error);
    bool (*finish)(Listing *listing, GError **error);
} GraphSyntax;

extern const GraphSyntax matrix_market_syntax, metis_syntax, dimacs_syntax, edge_list_syntax;

enum { MOST_WORDS = 8 };

typedef struct {
    char *at[MOST_WORDS];
    unsigned count; /* stops at MOST_WORDS */
} Words;

Words words_split(char *line, const char *separators);

bool word_to_number(const char *word, const char *what, uint64_t least, uint64_t most,
                    uint64_t *value, GError **error);

/* Weights and values are never used, so only their start is checked. */
bool word_check_value(const char *word, GError **error);

void listing_add(Listing *listing, uint64_t row, uint64_t column);

/* Adds the edge that two words name, counting from 1, as one of those that the header promised. */
bool listing_add_promised(Listing *listing, const char *row, const char *column, GError **error);
bool listing_check_promise(const Listing *listing, GError **error);
