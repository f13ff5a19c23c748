#include "traces/hint_syntax.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

enum { PAGE_BYTES = 4096 };

/* "" at the end of the line, or at a comment. */
static char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS);
    if (*word == '#')
        *word = '\0';
    *rest = word + strcspn(word, BLANKS);
    if (**rest)
        *(*rest)++ = '\0';
    return word;
}

/* Returns what follows the digits, or null if there is no number. */
static char *take_number(char *text, uint64_t *value)
{
    char *end = NULL;
    errno = 0;
    if (!isdigit((unsigned char)*text))
        return NULL;
    *value = strtoull(text, &end, 10);
    return errno || *value > INT64_MAX ? NULL : end;
}

static char *after_prefix(char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool comes_next(char *rest, const char *prefix)
{
    return after_prefix(rest + strspn(rest, BLANKS), prefix);
}

static bool is_number(char *word, const char *prefix, uint64_t *value)
{
    char *digits = after_prefix(word, prefix), *end = digits ? take_number(digits, value) : NULL;
    return end && !*end;
}

static const char *parse_place(char *word, Hint *hint)
{
    uint64_t gpu = 0;
    bool is_gpu = is_number(word, "gpu", &gpu) && gpu < HINT_MOST_GPUS;
    hint->place = is_gpu ? (int)gpu : HINT_PLACE_CPU;
    return is_gpu || !strcmp(word, "cpu") ? NULL : "expected a place: cpu, or gpu0 to gpu31";
}

/* The name is the rest of the line, since call sites may hold anything. */
static const char *parse_allocation(char **rest, Hint *hint)
{
    if (!is_number(next_word(rest), "", &hint->order) ||
        !is_number(next_word(rest), "bytes=", &hint->bytes) || !hint->bytes)
        return "expected: allocation ORDER bytes=N [nth=N] [same_size=N] [name=NAME]";
    if (comes_next(*rest, "nth=") && !is_number(next_word(rest), "nth=", &hint->nth))
        return "nth= needs a number";
    hint->has_same_size = comes_next(*rest, "same_size=");
    if (hint->has_same_size && !is_number(next_word(rest), "same_size=", &hint->same_size))
        return "same_size= needs a number";
    char *name = after_prefix(*rest + strspn(*rest, BLANKS), "name=");
    if (!name)
        return NULL;
    for (*rest = name + strlen(name); *rest > name && strchr(BLANKS, (*rest)[-1]);)
        *--*rest = '\0';
    hint->name = name;
    return NULL;
}

static const char *parse_advice(char **rest, Hint *hint)
{
    const char *advice = next_word(rest);
    hint->kind = !strcmp(advice, "read-mostly")   ? HINT_READ_MOSTLY
                 : !strcmp(advice, "preferred")   ? HINT_PREFERRED
                 : !strcmp(advice, "accessed-by") ? HINT_ACCESSED_BY
                                                  : HINT_BLANK;
    if (hint->kind == HINT_BLANK)
        return "expected read-mostly, preferred PLACE or accessed-by PLACE";
    return hint->kind == HINT_READ_MOSTLY ? NULL : parse_place(next_word(rest), hint);
}

static const char *parse_prefetch(char **rest, Hint *hint)
{
    const char *problem = parse_place(next_word(rest), hint);
    char *word = next_word(rest), *at = after_prefix(word, "after=");
    hint->kind = HINT_PREFETCH;
    hint->is_after = at;
    at = at ? at : after_prefix(word, "before=");
    at = at ? take_number(at, &hint->first_launch) : NULL;
    hint->last_launch = hint->first_launch;
    hint->launch_step = 1;
    if (at && *at == '-')
        at = take_number(at + 1, &hint->last_launch);
    if (at && *at == '/')
        at = take_number(at + 1, &hint->launch_step);
    if (comes_next(*rest, "of=") && !is_number(next_word(rest), "of=", &hint->launch_count))
        return "of= needs a number";
    bool is_valid = at && !*at && hint->launch_step && hint->last_launch >= hint->first_launch;
    return problem || is_valid ? problem
                               : "expected before= or after= with launches: N, FIRST-LAST or "
                                 "FIRST-LAST/STEP";
}

static const char *parse_module(char **rest, Hint *hint)
{
    char *word = next_word(rest), *equals = strchr(word, '=');
    if (!equals || !is_number(equals, "=", &hint->value))
        return "expected: module NAME=NUMBER";
    *equals = '\0';
    hint->name = word;
    return NULL;
}

static const char *parse_item(HintParser *parser, const char *item, char **rest, Hint *hint)
{
    if (!parser->has_header) {
        hint->kind = HINT_HEADER;
        parser->has_header = !strcmp(item, "umhints") && !strcmp(next_word(rest), "1");
        return parser->has_header ? NULL : "a hints file starts with 'umhints 1'";
    }
    if (!strcmp(item, "module")) {
        hint->kind = HINT_MODULE;
        return parse_module(rest, hint);
    }
    if (!strcmp(item, "allocation")) {
        hint->kind = HINT_ALLOCATION;
        const char *problem = parse_allocation(rest, hint);
        parser->allocation_bytes = hint->bytes;
        return problem;
    }
    if (strcmp(item, "advise") != 0 && strcmp(item, "prefetch") != 0)
        return "expected allocation, advise, prefetch or module";
    if (!parser->allocation_bytes)
        return "an allocation line must come first";
    if (!is_number(next_word(rest), "", &hint->offset) ||
        !is_number(next_word(rest), "", &hint->bytes))
        return "expected an offset and a size, as numbers of bytes";
    if (!hint->bytes || hint->offset + hint->bytes > parser->allocation_bytes)
        return "the range is empty, or ends beyond the allocation";
    return *item == 'a' ? parse_advice(rest, hint) : parse_prefetch(rest, hint);
}

/* Text that is copied from a web page has them for spaces. A name may hold anything. */
static void blank_no_break_spaces(char *line)
{
    const char *name = strstr(line, "name=");
    for (char *space = line; (space = strstr(space, "\u00a0")) && (!name || space < name);)
        space[0] = space[1] = ' ';
}

const char *hint_parse(HintParser *parser, char *line, Hint *hint)
{
    *hint = (Hint){.line = ++parser->line};
    char *rest = after_prefix(line, "\xef\xbb\xbf");
    rest = rest ? rest : line;
    blank_no_break_spaces(rest);
    const char *item = next_word(&rest);
    const char *problem = *item ? parse_item(parser, item, &rest, hint) : NULL;
    return problem || !*next_word(&rest) ? problem : "unexpected text at the end of the line";
}

bool hint_is_due(const Hint *hint, uint64_t launch, bool is_after)
{
    return hint->kind == HINT_PREFETCH && hint->is_after == is_after &&
           launch >= hint->first_launch && launch <= hint->last_launch &&
           (launch - hint->first_launch) % hint->launch_step == 0;
}

static uint64_t scale_offset(uint64_t offset, uint64_t old_bytes, uint64_t bytes)
{
    __extension__ typedef unsigned __int128 Wide;
    uint64_t scaled = (uint64_t)((Wide)offset * bytes / old_bytes);
    return old_bytes == bytes || offset == old_bytes ? scaled : scaled / PAGE_BYTES * PAGE_BYTES;
}

void hint_scale(const Hint *hint, const Hint *allocation, uint64_t bytes, uint64_t *offset,
                uint64_t *size)
{
    *offset = scale_offset(hint->offset, allocation->bytes, bytes);
    *size = scale_offset(hint->offset + hint->bytes, allocation->bytes, bytes) - *offset;
}
