#include "capture/emulator/runtime/session.h"

#include "capture/client/selection.h"
#include "capture/emulator/runtime/memory/touches.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static GMutex turns_lock;
static GCond turn_changed;
static uint64_t next_ticket, served_ticket;
static _Thread_local unsigned lock_depth;
static _Thread_local int device_of_thread;
static GString *prints;

const Emulation *emulation(void)
{
    static const Emulation *settings;
    if (!settings) {
        gsize bytes = 0;
        const char *encoded = g_getenv(ENV_EMULATION);
        settings = (const void *)g_base64_decode(encoded ? encoded : "", &bytes);
        if (bytes != sizeof *settings)
            session_fail("the emulator works only under 'umsim capture --emulate', whose "
                         "environment must reach the program");
        selection_configure();
    }
    return settings;
}

int session_lock(void)
{
    if (lock_depth++)
        return 0;
    g_mutex_lock(&turns_lock);
    for (uint64_t ticket = next_ticket++; served_ticket != ticket;)
        g_cond_wait(&turn_changed, &turns_lock);
    g_mutex_unlock(&turns_lock);
    return 0;
}

void session_unlock(const int *unused G_GNUC_UNUSED)
{
    if (--lock_depth)
        return;
    g_mutex_lock(&turns_lock);
    if (++served_ticket != next_ticket)
        g_cond_broadcast(&turn_changed);
    g_mutex_unlock(&turns_lock);
}

unsigned session_leave(void)
{
    unsigned depth = lock_depth;
    lock_depth = 1;
    session_unlock(NULL);
    return depth;
}

void session_return(unsigned depth)
{
    session_lock();
    lock_depth = depth;
}

void session_pause(unsigned time_us)
{
    unsigned depth = session_leave();
    if (time_us)
        g_usleep(time_us);
    session_return(depth);
}

int current_device(void)
{
    return device_of_thread;
}

void set_current_device(int device)
{
    device_of_thread = device;
}

void session_send_touches(void)
{
    const size_t most = LARGEST_PAYLOAD_BYTES / sizeof(uint64_t);
    size_t count = 0;
    g_autofree uint64_t *touches = touches_take(&count);
    for (size_t first = 0; first < count; first += most)
        channel_send((Message){.kind = MESSAGE_TOUCHES, .page_bytes = (uint64_t)getpagesize()},
                     touches + first, MIN(most, count - first) * sizeof *touches);
}

void session_send(Message message)
{
    session_send_touches();
    channel_send(message, NULL, 0);
}

void session_print(const char *text, size_t bytes)
{
    prints = g_string_append_len(prints ? prints : g_string_new(NULL), text, (gssize)bytes);
    if (prints->len > 64 * MIB)
        session_show_prints();
}

void session_show_prints(void)
{
    if (prints && prints->len) {
        fwrite(prints->str, 1, prints->len, stdout);
        g_string_truncate(prints, 0);
    }
}

void session_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    session_show_prints();
    fflush(stdout);
    if (g_getenv(ENV_SOCKET) && !channel_is_closed())
        channel_say(MESSAGE_FAILURE, "%s", cause);
    else
        fprintf(stderr, "umsim: %s\n", cause);
    _exit(SIM_ERROR_RUN);
}

void session_refuse(const char *what)
{
    session_fail("%s is not emulated; change the program, or record it on a GPU", what);
}
