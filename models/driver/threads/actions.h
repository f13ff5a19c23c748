/* The background threads, one for each GPU, which do what policies ask for. Each takes its own
 * actions in order. The actions on one block keep their order across threads too: a thread passes
 * over one whose predecessor is still waiting elsewhere, and comes back to it. */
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
uint64_t actions_pending(const Actions *actions, UmsimProcessors gpus);

/* A policy has spent this time in a hook that no thread waits for. Such times add up on one thread
 * of the policies' own, and an action that is queued later cannot start before they have passed. */
void actions_charge(Actions *actions, uint64_t time_ps);

/* Schedules the event for when the actions queued so far are complete. */
void actions_await(Actions *actions, Event *waiter);

/* As worker_await_transfers, but first waits for the actions if a policy has asked for that. */
void actions_await_work(Actions *actions, Worker *worker, WorkerStep step);
