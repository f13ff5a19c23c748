/* The coordinate format of NIST's Matrix Market. Graph collections often leave out its banner. */
#include "traces/workloads/graph_files/listing.h"

enum { FIELD_PATTERN, FIELD_COMPLEX };
static const char *const field_names[] = {"pattern", "complex", "real", "double", "integer", NULL};

enum { SYMMETRY_GENERAL };
static const char *const symmetry_names[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};

enum { PATTERN_WORDS = 2, VALUE_WORDS, COMPLEX_WORDS };

static bool parse_keyword(const char *word, const char *what, const char *const *names,
                          unsigned *index, GError **error)
{
    for (*index = 0; names[*index]; ++*index)
        if (!g_ascii_strcasecmp(word, names[*index]))
            return true;
    return fail_unknown(error, what, word, names);
}

/* Some collections write it with one percent sign. */
static bool is_banner(const char *word)
{
    return !g_ascii_strcasecmp(word + (word[1] == '%'), "%MatrixMarket");
}

static bool parse_banner(Listing *listing, const Words *words, GError **error)
{
    if (words->count != 5 || g_ascii_strcasecmp(words->at[1], "matrix"))
        return fail_input(error, "expected '%%%%MatrixMarket matrix coordinate FIELD SYMMETRY'");
    if (g_ascii_strcasecmp(words->at[2], "coordinate"))
        return fail_input(error, "only the sparse format, 'coordinate', is read, not '%.80s'",
                          words->at[2]);
    unsigned field = 0, symmetry = 0;
    if (!parse_keyword(words->at[3], "field", field_names, &field, error) ||
        !parse_keyword(words->at[4], "symmetry", symmetry_names, &symmetry, error))
        return false;
    listing->words_per_item = field == FIELD_PATTERN   ? PATTERN_WORDS
                              : field == FIELD_COMPLEX ? COMPLEX_WORDS
                                                       : VALUE_WORDS;
    listing->is_undirected = symmetry != SYMMETRY_GENERAL;
    return true;
}

static bool parse_size(Listing *listing, const Words *words, GError **error)
{
    Graph *graph = &listing->graph;
    listing->has_header = true;
    listing->lacks_banner = !listing->words_per_item;
    if (words->count != 3)
        return fail_input(error, "expected the size line: ROWS COLUMNS ENTRIES%s",
                          listing->lacks_banner ? "; for an edge list, add format=edge-list" : "");
    if (!word_to_number(words->at[0], "the number of rows", 1, MOST_GRAPH_ROWS, &graph->rows,
                        error) ||
        !word_to_number(words->at[1], "the number of columns", 1, MOST_GRAPH_ROWS, &graph->columns,
                        error) ||
        !word_to_number(words->at[2], "the number of entries", 1, MOST_LISTED_EDGES,
                        &listing->promised, error))
        return false;
    return !listing->is_undirected || graph->rows == graph->columns ||
           fail_input(error, "a symmetric matrix must be square");
}

static bool parse_entry(Listing *listing, const Words *words, GError **error)
{
    static const char *const forms[] = {[PATTERN_WORDS] = "ROW COLUMN",
                                        [VALUE_WORDS] = "ROW COLUMN VALUE",
                                        [COMPLEX_WORDS] = "ROW COLUMN REAL IMAGINARY"};
    if (!listing->words_per_item)
        listing->words_per_item = CLAMP(words->count, PATTERN_WORDS, COMPLEX_WORDS);
    if (words->count != listing->words_per_item)
        return fail_input(error, "expected %s", forms[listing->words_per_item]);
    for (unsigned i = PATTERN_WORDS; i < words->count; i++)
        if (!word_check_value(words->at[i], error))
            return false;
    return listing_add_promised(listing, words->at[0], words->at[1], error);
}

static bool read_line(Listing *listing, char *line, GError **error)
{
    Words words = words_split(line, " \t");
    if (words.count && !listing->has_header && !listing->words_per_item && is_banner(words.at[0]))
        return parse_banner(listing, &words, error);
    if (!words.count || *words.at[0] == '%' || *words.at[0] == '#')
        return true;
    return (listing->has_header ? parse_entry : parse_size)(listing, &words, error);
}

static bool finish(Listing *listing, GError **error)
{
    listing->graph.is_complex = listing->words_per_item == COMPLEX_WORDS;
    return listing_check_promise(listing, error);
}

const GraphSyntax matrix_market_syntax = {"a Matrix Market file", read_line, finish};
