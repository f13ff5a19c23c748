/* The ways in which an allocation can be hinted, and the hints that each comes to. */
#pragma once

#include "studies/advise/hints.h"
#include "studies/advise/usage.h"

typedef enum {
    TREAT_NOT,
    TREAT_PREFETCH,      /* before its first launch, and around what the CPU does in between */
    TREAT_PREFETCH_EACH, /* what each launch touches */
    TREAT_REPLICATE,
    TREAT_PLACE, /* what fits goes to its main user and stays; everyone maps the rest */
    TREAT_KEEP_ON_HOST,
    TREATMENTS
} Treatment;

extern const char *const treatment_names[TREATMENTS];

/* The frames of each GPU that TREAT_PLACE has given away. */
typedef struct {
    unsigned gpus;
    uint64_t capacity, taken[TRACE_MOST_GPUS];
    GHashTable *blocks;
} Room;

Room room_new(unsigned gpus, uint64_t capacity_blocks);
void room_clear(Room *room);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Room, room_clear)

void treatment_add_hints(Hints *hints, const Usage *usage, Treatment treatment, Room *room);
