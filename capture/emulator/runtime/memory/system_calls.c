/* The C library's calls that hand a program's buffer to Linux, which refuses protected pages. This
 * library is loaded first, so the program and its libraries call these. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include "capture/client/channel.h"
#include "capture/emulator/runtime/memory/touches.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fread_unlocked
#undef fwrite_unlocked

// NOLINTBEGIN(readability-*, bugprone-reserved-identifier, bugprone-macro-parentheses)
#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic next;                                                                 \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #name);                                                        \
        (__typeof__(name) *)next;                                                                  \
    })

/* The parameters name a `buffer` and its `count` of units, and the arguments pass `view` instead.
 */
#define WITH_BUFFER(Result, name, parameters, arguments, unit_bytes, fills)                        \
    EXPORTED Result name parameters;                                                               \
    Result name parameters                                                                         \
    {                                                                                              \
        void *view = touches_redirect((uintptr_t)buffer, count * (unit_bytes));                    \
        Result done = NEXT(name) arguments;                                                        \
        if (view != buffer && done > 0)                                                            \
            touches_note(                                                                          \
                (uintptr_t)buffer,                                                                 \
                (size_t)done < count ? (size_t)done * (unit_bytes) : count * (unit_bytes), fills); \
        return done;                                                                               \
    }

#define FILLS(name, parameters, arguments)                                                         \
    WITH_BUFFER(ssize_t, name, parameters, arguments, 1, true)
#define DRAINS(name, parameters, arguments)                                                        \
    WITH_BUFFER(ssize_t, name, parameters, arguments, 1, false)

// clang-format off
FILLS(read, (int file, void *buffer, size_t count), (file, view, count))
FILLS(__read_chk, (int file, void *buffer, size_t count, size_t room), (file, view, count, room))
FILLS(pread, (int file, void *buffer, size_t count, off_t at), (file, view, count, at))
FILLS(pread64, (int file, void *buffer, size_t count, off_t at), (file, view, count, at))
FILLS(__pread_chk, (int file, void *buffer, size_t count, off_t at, size_t room), (file, view, count, at, room))
FILLS(__pread64_chk, (int file, void *buffer, size_t count, off_t at, size_t room), (file, view, count, at, room))
FILLS(recv, (int file, void *buffer, size_t count, int flags), (file, view, count, flags))
FILLS(getrandom, (void *buffer, size_t count, unsigned flags), (view, count, flags))
DRAINS(write, (int file, const void *buffer, size_t count), (file, view, count))
DRAINS(pwrite, (int file, const void *buffer, size_t count, off_t at), (file, view, count, at))
DRAINS(pwrite64, (int file, const void *buffer, size_t count, off_t at), (file, view, count, at))
DRAINS(send, (int file, const void *buffer, size_t count, int flags), (file, view, count, flags))

/* These pass large buffers straight on, by calls inside the C library. */
WITH_BUFFER(size_t, fread, (void *buffer, size_t unit, size_t count, FILE *file), (view, unit, count, file), unit, true)
WITH_BUFFER(size_t, fread_unlocked, (void *buffer, size_t unit, size_t count, FILE *file), (view, unit, count, file), unit, true)
WITH_BUFFER(size_t, __fread_chk, (void *buffer, size_t room, size_t unit, size_t count, FILE *file), (view, room, unit, count, file), unit, true)
WITH_BUFFER(size_t, fwrite, (const void *buffer, size_t unit, size_t count, FILE *file), (view, unit, count, file), unit, false)
WITH_BUFFER(size_t, fwrite_unlocked, (const void *buffer, size_t unit, size_t count, FILE *file), (view, unit, count, file), unit, false)
// clang-format on

static const struct iovec *redirect_all(const struct iovec *buffers, int count, struct iovec *views)
{
    for (int i = 0; count <= IOV_MAX && i < count; i++)
        views[i] =
            (struct iovec){touches_redirect((uintptr_t)buffers[i].iov_base, buffers[i].iov_len),
                           buffers[i].iov_len};
    return count <= IOV_MAX ? views : buffers;
}

static ssize_t note_all(const struct iovec *buffers, const struct iovec *views, ssize_t done,
                        bool fills)
{
    for (size_t left = done > 0 ? (size_t)done : 0, bytes; left;
         left -= bytes, buffers++, views++) {
        bytes = left < buffers->iov_len ? left : buffers->iov_len;
        if (views->iov_base != buffers->iov_base)
            touches_note((uintptr_t)buffers->iov_base, bytes, fills);
    }
    return done;
}

#define WITH_BUFFERS(name, parameters, arguments, fills)                                           \
    EXPORTED ssize_t name parameters                                                               \
    {                                                                                              \
        struct iovec room[IOV_MAX];                                                                \
        const struct iovec *views = redirect_all(buffers, count, room);                            \
        return note_all(buffers, views, NEXT(name) arguments, fills);                              \
    }

// clang-format off
WITH_BUFFERS(readv, (int file, const struct iovec *buffers, int count), (file, views, count), true)
WITH_BUFFERS(writev, (int file, const struct iovec *buffers, int count), (file, views, count), false)
WITH_BUFFERS(preadv, (int file, const struct iovec *buffers, int count, off_t at), (file, views, count, at), true)
WITH_BUFFERS(pwritev, (int file, const struct iovec *buffers, int count, off_t at), (file, views, count, at), false)
// clang-format on

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return number == SIGSEGV ? touches_set_next_handler(action, old)
                             : NEXT(sigaction)(number, action, old);
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    struct sigaction old = {0};
    if (number != SIGSEGV)
        return NEXT(signal)(number, handler);
    touches_set_next_handler(&(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART},
                             &old);
    return old.sa_handler;
}

/* A fault that its thread has blocked would end the program. */
static const sigset_t *without_faults(int how, const sigset_t *signals, sigset_t *room)
{
    if (!signals || how == SIG_UNBLOCK)
        return signals;
    *room = *signals;
    sigdelset(room, SIGSEGV);
    return room;
}

EXPORTED int pthread_sigmask(int how, const sigset_t *signals, sigset_t *old)
{
    return NEXT(pthread_sigmask)(how, without_faults(how, signals, &(sigset_t){0}), old);
}

EXPORTED int sigprocmask(int how, const sigset_t *signals, sigset_t *old)
{
    return NEXT(sigprocmask)(how, without_faults(how, signals, &(sigset_t){0}), old);
}
// NOLINTEND(readability-*, bugprone-reserved-identifier, bugprone-macro-parentheses)
