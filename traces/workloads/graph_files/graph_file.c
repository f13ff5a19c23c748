#include "traces/workloads/graph_files/graph_file.h"

#include "sim/io/line_reader.h"
#include "traces/workloads/graph_files/listing.h"

#include <string.h>

/* A hub of a METIS graph has all its neighbours in one line. */
enum { LONGEST_LINE_BYTES = 64 << 20 };

const char *const graph_format_names[] = {"auto",   "matrix-market", "metis",
                                          "dimacs", "edge-list",     NULL};

static const GraphSyntax *const syntaxes[] = {[GRAPH_MATRIX_MARKET] = &matrix_market_syntax,
                                              [GRAPH_METIS] = &metis_syntax,
                                              [GRAPH_DIMACS] = &dimacs_syntax,
                                              [GRAPH_EDGE_LIST] = &edge_list_syntax};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

#define COMPRESSED "(\\.(gz|bz2|xz|zst|lz4))?$"

static GraphFormat format_of_suffix(const char *name)
{
    return matches("\\.(mtx|mm)" COMPRESSED, name)                ? GRAPH_MATRIX_MARKET
           : matches("\\.(graph|metis)" COMPRESSED, name)         ? GRAPH_METIS
           : matches("\\.(gr|dimacs|col|clq)" COMPRESSED, name)   ? GRAPH_DIMACS
           : matches("\\.(w?el|edges|edgelist)" COMPRESSED, name) ? GRAPH_EDGE_LIST
                                                                  : GRAPH_AUTO;
}

static GraphFormat format_of_content(const char *head)
{
    return matches("(*ANYCRLF)(?m)^(\xef\xbb\xbf)?[ \t]*%%?MatrixMarket", head)
               ? GRAPH_MATRIX_MARKET
           : matches("(*ANYCRLF)(?m)^(\xef\xbb\xbf)?[ \t]*p[ \t]+\\w+[ \t]+\\d", head)
               ? GRAPH_DIMACS
               : GRAPH_AUTO;
}

/* SuiteSparse packs NAME/NAME.mtx with right-hand sides and coordinates, in NAME/NAME_*.mtx. */
static unsigned rank_member(const char *name)
{
    if (matches("(^|/)\\.[^./]", name))
        return 0;
    return matches("(^|/)([^/]+)/\\2\\.mtx$", name)                               ? 3
           : format_of_suffix(name) != GRAPH_AUTO || matches("(^|/)out\\.", name) ? 2
                                                                                  : 1;
}

/* Null, with no error, if the file is no archive. */
static char *choose_member(const char *path, GError **error)
{
    g_auto(GStrv) names = archive_list_files(path, error);
    if (!names)
        return NULL;
    const char *best = NULL, *rival = NULL;
    for (char **name = names; *name; name++) {
        unsigned rank = rank_member(*name), best_rank = best ? rank_member(best) : 0;
        rival = rank > best_rank ? NULL : rank && rank == best_rank ? *name : rival;
        best = rank > best_rank ? *name : best;
    }
    if (rival)
        fail_input(error, "%s: it holds both %.80s and %.80s; unpack it, and name one", path, best,
                   rival);
    else if (!best)
        fail_input(error, "%s: the archive holds no file", path);
    return rival ? NULL : g_strdup(best);
}

static LineReader *open_lines(const char *path, const char *member, GError **error)
{
    LineReader *lines = line_reader_open_member(path, member, error);
    if (lines)
        line_reader_set_limit(lines, LONGEST_LINE_BYTES);
    return lines;
}

static bool read_as(GraphFormat format, LineReader *lines, Listing *listing, GError **error)
{
    *listing = (Listing){.entries = g_array_set_size(listing->entries, 0),
                         .undecided = g_array_set_size(listing->undecided, 0)};
    GError *read_error = NULL;
    for (char *line; (line = line_reader_next(lines, &read_error));)
        if (!syntaxes[format]->read_line(listing, blank_no_break_spaces(line), error))
            return fail_at_line(error, lines);
    if (read_error) {
        g_propagate_error(error, read_error);
        return false;
    }
    return syntaxes[format]->finish(listing, error) || fail_at_line(error, lines);
}

/* Three formats are bare numbers. Two count what follows their first line, so a file that keeps
 * such a count to its end is of that format. Any other is an edge list. */
static GraphFormat try_counted_formats(const char *path, const char *member, Listing *listing)
{
    for (GraphFormat format = GRAPH_MATRIX_MARKET; format <= GRAPH_METIS; format++) {
        g_autoptr(LineReader) lines = open_lines(path, member, NULL);
        if (lines && read_as(format, lines, listing, NULL))
            return format;
    }
    return GRAPH_EDGE_LIST;
}

static bool read_any(Trace *owner, const char *path, const char *member, LineReader *lines,
                     GraphFormat *format, Listing *listing, GError **error)
{
    size_t size = 0;
    const char *head = line_reader_peek(lines, &size, error);
    if (!head)
        return false;
    *format = *format == GRAPH_AUTO ? format_of_content(head) : *format;
    *format = *format == GRAPH_AUTO ? format_of_suffix(member ? member : path) : *format;
    if (*format != GRAPH_AUTO)
        return read_as(*format, lines, listing, error);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail_input(error, "%s: bare numbers from a pipe need format=", path);
    *format = try_counted_formats(path, member, listing);
    if (*format == GRAPH_EDGE_LIST)
        return read_as(*format, lines, listing, error);
    trace_warn(owner,
               "%s: read as %s, since its first line counts the rest; format= names another "
               "format",
               line_reader_name(lines), syntaxes[*format]->title);
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static uint64_t transposed(uint64_t entry)
{
    return entry << 32 | entry >> 32;
}

/* Returns how many of the listed entries were repeats. */
static uint64_t make_graph(Trace *owner, const Listing *listing, Graph *graph)
{
    GArray *listed = listing->entries;
    for (guint i = 0, count = listing->is_undirected ? listed->len : 0; i < count; i++) {
        uint64_t mirrored = transposed(g_array_index(listed, uint64_t, i));
        if (mirrored != transposed(mirrored))
            g_array_append_val(listed, mirrored);
    }
    g_array_sort(listed, compare_entries);
    gsize count = 0;
    uint64_t *entries = trace_own(owner, g_array_steal(listed, &count), g_free), repeats = 0;
    *graph = listing->graph;
    graph->entries = entries;
    for (gsize i = 0; i < count; i++)
        if (!graph->edges || entries[i] != entries[graph->edges - 1])
            entries[graph->edges++] = entries[i];
        else
            repeats += !listing->is_undirected || entries[i] >= transposed(entries[i]);
    return repeats;
}

static void warn_of_doubts(Trace *owner, const char *name, GraphFormat format,
                           const Listing *listing)
{
    if (listing->lacks_banner)
        trace_warn(owner,
                   "%s: it has no %%%%MatrixMarket banner, so it is taken to be general: no entry "
                   "is mirrored",
                   name);
    if (format != GRAPH_EDGE_LIST)
        return;
    if (listing->listed < listing->promised)
        trace_warn(owner,
                   "%s: it lists %" PRIu64 " edges and its heading says %" PRIu64
                   ", so it may be cut short",
                   name, listing->listed, listing->promised);
    if (listing->graph.rows > 4 * listing->listed)
        trace_warn(owner,
                   "%s: vertices keep their numbers, which go up to %" PRIu64
                   ", so most of them have no edge",
                   name, listing->graph.rows - 1);
}

bool graph_file_read(Trace *owner, const char *path, GraphFormat format, Graph *graph,
                     GError **error)
{
    GError *cause = NULL;
    g_autofree char *member = choose_member(path, &cause);
    if (cause) {
        g_propagate_error(error, cause);
        return false;
    }
    g_autoptr(LineReader) lines = open_lines(path, member, error);
    g_autoptr(GArray) undecided = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Listing listing = {.entries = entries, .undecided = undecided};
    if (!lines || !read_any(owner, path, member, lines, &format, &listing, error))
        return false;
    warn_of_doubts(owner, line_reader_name(lines), format, &listing);
    uint64_t repeats = make_graph(owner, &listing, graph);
    if (repeats)
        trace_warn(owner,
                   "%s: repeated entries count once, which drops %" PRIu64 " of its %" PRIu64,
                   line_reader_name(lines), repeats, listing.listed);
    return true;
}
