/* The grid with which a GPU performs a `fill` or `copy` item. */
#pragma once

#include "traces/trace.h"

typedef struct {
    Launch launch;
    Trace *owner; /* of its body */
} FillCopy;

FillCopy fill_copy_new(const TraceItem *item);
void fill_copy_clear(FillCopy *grid);
