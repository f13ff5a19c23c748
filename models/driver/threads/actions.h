/* The background thread, which does in order what policies ask for. */
#pragma once

#include "models/driver/migration/pager.h"
#include "models/driver/threads/watchdog.h"

typedef struct Actions Actions;

Actions *actions_new(const Pager *pager, Watchdog *watchdog);
void actions_free(Actions *actions);

/* These are umsim_act, umsim_make_room and umsim_pending_actions. */
void actions_queue(Actions *actions, UmsimAction action, UmsimBlock *block, UmsimPages pages,
                   UmsimProcessor processor, bool is_prefetch);
void actions_queue_room(Actions *actions, UmsimProcessor gpu, uint64_t frames);
uint64_t actions_pending(const Actions *actions);

/* A policy has spent this time in a hook that no thread waits for. Such times add up on one thread
 * of the policies' own, and an action that is queued later cannot start before they have passed. */
void actions_charge(Actions *actions, uint64_t time_ps);

/* Schedules the event for when the actions queued so far are complete. */
void actions_await(Actions *actions, Event *waiter);

/* As worker_await_transfers, but first waits for the actions if a policy has asked for that. */
void actions_await_work(Actions *actions, Worker *worker, WorkerStep step);
