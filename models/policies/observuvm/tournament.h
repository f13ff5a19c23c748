/* One GPU's three orders of eviction, and the tournament that retires those whose victims come
 * back. */
#pragma once

#include "models/policies/observuvm/region.h"

enum { FREQUENCIES = 16 };

typedef struct {
    Region *oldest, *newest;
} RegionList;

typedef struct {
    RegionList by_recency, by_frequency[FREQUENCIES], by_arrival;
    uint64_t regions;
    uint64_t unprotected; /* the newest arrivals, among which the cyclic order evicts */
    bool is_retired[ORDERS];
    uint64_t blames[ORDERS];
    Order evicts_next, watches_next;
} Tournament;

void tournament_add(Tournament *tournament, Region *region);
void tournament_remove(Tournament *tournament, Region *region);

/* A fault or a sample has shown that the resident region is in use. */
void tournament_promote(Tournament *tournament, Region *region);

/* A sample that the order asked for has been accessed, or evicted untouched. */
void tournament_hear(Tournament *tournament, Order order, bool was_accessed);

/* A victim of the order has faulted. */
void tournament_blame(UmsimContext *context, Tournament *tournament, Order order);

/* The choice of the order whose turn it is, or null. It sets the region's `evicted_by`. */
Region *tournament_choose_victim(UmsimContext *context, Tournament *tournament, UmsimFrame *frame);

/* An unwatched region among the next `depth` victims of the order whose turn it is, or null. */
Region *tournament_choose_watched(Tournament *tournament, uint64_t depth, Order *order);
