#include "traces/workloads/graph_files/listing.h"

#include <math.h>
#include <string.h>

Words words_split(char *line, const char *separators)
{
    Words words = {0};
    char *rest = NULL;
    for (char *word = strtok_r(line, separators, &rest); word && words.count < MOST_WORDS;
         word = strtok_r(NULL, separators, &rest))
        words.at[words.count++] = word;
    return words;
}

bool word_to_number(const char *word, const char *what, uint64_t least, uint64_t most,
                    uint64_t *value, GError **error)
{
    if (g_ascii_string_to_unsigned(word, 10, least, most, value, NULL))
        return true;
    /* NumPy saves whole numbers as 1.000e+00. */
    char *end = NULL;
    double real = g_ascii_strtod(word, &end);
    bool is_whole = !*end && real >= (double)least && real <= (double)most && real == floor(real);
    *value = is_whole ? (uint64_t)real : 0;
    return is_whole ||
           fail_input(error,
                      "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%.80s'",
                      what, least, most, word);
}

bool word_check_value(const char *word, GError **error)
{
    char *end = NULL;
    g_ascii_strtod(word, &end);
    return end != word || fail_input(error, "the value '%.80s' is not a number", word);
}

void listing_add(Listing *listing, uint64_t row, uint64_t column)
{
    uint64_t entry = row << 32 | column;
    g_array_append_val(listing->entries, entry);
}

bool listing_add_promised(Listing *listing, const char *row, const char *column, GError **error)
{
    uint64_t from = 0, to = 0;
    if (++listing->listed > listing->promised)
        return fail_input(error, "more entries than the %" PRIu64 " that the size line gives",
                          listing->promised);
    if (!word_to_number(row, "the row", 1, listing->graph.rows, &from, error) ||
        !word_to_number(column, "the column", 1, listing->graph.columns, &to, error))
        return false;
    listing_add(listing, from - 1, to - 1);
    return true;
}

bool listing_check_promise(const Listing *listing, GError **error)
{
    if (!listing->has_header)
        return fail_input(error, "the file ends before its size line");
    return listing->listed == listing->promised ||
           fail_input(error, "the file ends after %" PRIu64 " of its %" PRIu64 " entries",
                      listing->listed, listing->promised);
}
