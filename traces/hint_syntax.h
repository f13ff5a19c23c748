/* One line of a hints file, which docs/advice.md specifies. The preload library shares this, so it
 * needs nothing but libc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    HINT_BLANK,
    HINT_HEADER,
    HINT_ALLOCATION,
    HINT_READ_MOSTLY,
    HINT_PREFERRED,
    HINT_ACCESSED_BY,
    HINT_PREFETCH,
    HINT_MODULE,
} HintKind;

enum { HINT_PLACE_CPU = -1, HINT_MOST_GPUS = 32 };

typedef struct {
    HintKind kind;
    uint64_t line;
    uint64_t order, nth; /* of an allocation: among all, and among those of its name */
    uint64_t same_size;  /* and among those of its size, if that is known */
    bool has_same_size;
    uint64_t offset, bytes; /* within the latest allocation; or that allocation's size */
    int place;
    bool is_after; /* a prefetch comes before or after each of these launches */
    uint64_t first_launch, last_launch, launch_step;
    uint64_t launch_count; /* of the whole trace, or 0 */
    const char *name;      /* of an allocation, which may have none, or of a module parameter */
    uint64_t value;
} Hint;

/* What the earlier lines of the file were. Zeroed at first. */
typedef struct {
    uint64_t line, allocation_bytes;
    bool has_header;
} HintParser;

/* Returns what is wrong with the line, or null. A name points into the line, which is changed. */
const char *hint_parse(HintParser *parser, char *line, Hint *hint);

bool hint_is_due(const Hint *hint, uint64_t launch, bool is_after);

/* The hint's range in an allocation that has `bytes` now. It keeps its proportions. */
void hint_scale(const Hint *hint, const Hint *allocation, uint64_t bytes, uint64_t *offset,
                uint64_t *size);
