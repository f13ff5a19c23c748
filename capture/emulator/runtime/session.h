/* The emulated process's dealings with the recorder, and the one lock of the stand-in runtime. */
#pragma once

#include "capture/client/channel.h"
#include "capture/emulator/runtime/cuda_types.h"
#include "sim/units.h"

enum { MOST_DEVICES = 32 };

const Emulation *emulation(void);

/* Threads get the lock in the order in which they asked, so that those which drive a GPU each stay
 * in step, as they would beside real ones. A thread may take it again. */
int session_lock(void);
void session_unlock(const int *unused);
#define HOLD_SESSION                                                                               \
    __attribute__((cleanup(session_unlock), unused)) const int held = session_lock()

/* These let other threads in, until the second is given what the first returned, or for a time. */
unsigned session_leave(void);
void session_return(unsigned depth);
void session_pause(unsigned time_us);

/* Of the calling thread. */
int current_device(void);
void set_current_device(int device);

/* These first tell of the CPU's accesses so far. */
void session_send(Message message);
void session_send_touches(void);

/* Keeps what a kernel prints, which CUDA shows only when the host next waits or launches. */
void session_print(const char *text, size_t bytes);
void session_show_prints(void);

/* Ends the program, which cannot go on with the right results. The trace keeps its whole kernels.
 */
G_NORETURN void session_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
G_NORETURN void session_refuse(const char *what);
