#include "capture/emulator/machine/warp/services.h"

#include "capture/emulator/machine/memory/addressing.h"

enum { LONGEST_STRING_BYTES = 1 << 20, WIDEST_FIELD = 1 << 16 };

/* What these read for a thread is not recorded, as a GPU's driver does it unseen. */
typedef struct {
    LaneAccess access;
    unsigned lane;
} Caller;

static void *argument_at(const Caller *caller, LocalSlot slot)
{
    const Warp *warp = caller->access.warp;
    return warp->local + local_position(warp->path.frame->local_start + slot.offset, caller->lane);
}

static uint64_t argument(const Caller *caller, unsigned index)
{
    const CallSite *call = caller->access.action->call;
    return index < call->argument_count ? *(uint64_t *)argument_at(caller, call->arguments[index])
                                        : 0;
}

static uint64_t read_value(Caller *caller, uint64_t address, size_t bytes)
{
    uint64_t value = 0;
    const char *memory =
        lane_access_find(&caller->access, caller->lane, SPACE_GENERIC, address, bytes);
    if (memory)
        memcpy(&value, memory, bytes);
    return value;
}

static char *read_string(Caller *caller, uint64_t address, size_t most_bytes)
{
    GString *text = g_string_new(address ? "" : "(null)");
    for (char letter;
         address && text->len < most_bytes && (letter = (char)read_value(caller, address++, 1));)
        g_string_append_c(text, letter);
    return g_string_free(text, FALSE);
}

/* The arguments lie one after another, each aligned to its size. */
static uint64_t next_value(Caller *caller, uint64_t *next, size_t bytes)
{
    *next = divide_up(*next, bytes) * bytes + bytes;
    return read_value(caller, *next - bytes, bytes);
}

static const char *parse_count(Caller *caller, const char *format, uint64_t *next, int *count)
{
    char *end = NULL;
    int64_t value = *format == '*' ? (int32_t)next_value(caller, next, sizeof(int32_t))
                                   : g_ascii_strtoll(format, &end, 10);
    *count = (int)CLAMP(value, -WIDEST_FIELD, WIDEST_FIELD);
    return end ? end : format + 1;
}

/* `format` is just after a percent sign. Returns what follows the conversion. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static const char *convert(Caller *caller, const char *format, uint64_t *next, GString *out)
{
    const char *start = format - 1;
    int flags = (int)strspn(format, "#0- +"), width = 0, precision = -1;
    format = parse_count(caller, format + flags, next, &width);
    if (*format == '.')
        format = parse_count(caller, format + 1, next, &precision);
    size_t shorts = strspn(format, "h"), longs = strspn(format + shorts, "lzjtL");
    format += shorts + longs;
    bool is_integer = *format && strchr("diouxX", *format);
    g_autofree char *own = g_strdup_printf("%%%.*s*.*%s%.1s", flags, start + 1,
                                           !is_integer  ? ""
                                           : longs      ? "l"
                                           : shorts > 1 ? "hh"
                                           : shorts     ? "h"
                                                        : "",
                                           format);
    if (!*format || !strchr("diouxXceEfFgGaAps", *format)) {
        g_string_append_len(out, start, format - start + (*format && *format != '%'));
    } else if (*format == 'c' || (is_integer && !longs)) {
        g_string_append_printf(out, own, width, precision,
                               (int)next_value(caller, next, sizeof(int)));
    } else if (*format == 's') {
        g_autofree char *text =
            read_string(caller, next_value(caller, next, sizeof(uint64_t)),
                        precision < 0 ? LONGEST_STRING_BYTES : (size_t)precision);
        g_string_append_printf(out, own, width, precision, text);
    } else {
        uint64_t bits = next_value(caller, next, sizeof bits);
        double real;
        memcpy(&real, &bits, sizeof real);
        if (is_integer || *format == 'p')
            g_string_append_printf(out, own, width, precision, bits);
        else
            g_string_append_printf(out, own, width, precision, real);
    }
    return format + (*format != '\0');
}

/* It returns the number of arguments that it used, unlike C's. */
static uint64_t print(Caller *caller, const Host *host)
{
    g_autofree char *format = read_string(caller, argument(caller, 0), LONGEST_STRING_BYTES);
    g_autoptr(GString) out = g_string_new(NULL);
    uint64_t next = argument(caller, 1), used = 0;
    for (const char *letter = format; *letter;) {
        uint64_t before = next;
        if (*letter++ == '%')
            letter = convert(caller, letter, &next, out);
        else
            g_string_append_c(out, letter[-1]);
        used += next != before;
    }
    host->print(host->user, out->str, out->len);
    return used;
}

static void fail_assertion(Caller *caller)
{
    g_autofree char *condition = read_string(caller, argument(caller, 0), LONGEST_STRING_BYTES);
    g_autofree char *file = read_string(caller, argument(caller, 1), LONGEST_STRING_BYTES);
    warp_fail(caller->access.warp, caller->access.action, (int)caller->lane,
              "fails the assertion `%.200s` at %.200s:%u", condition, file,
              (unsigned)argument(caller, 2));
}

bool service_run(Warp *warp, const Action *action)
{
    Core *core = warp->core;
    const Host *host = &core->setting->launch.host;
    const CallSite *call = action->call;
    if (core->journal)
        return fail_run(&core->error, "what the driver does cannot be undone");
    warp->progress++;
    FOR_EACH_BIT (lane, warp->path.lanes) {
        Caller caller = {.lane = (unsigned)lane};
        uint64_t result = 0;
        lane_access_begin(&caller.access, warp, action, OP_READ);
        if (call->service == SERVICE_PRINT)
            result = print(&caller, host);
        else if (call->service == SERVICE_ALLOCATE)
            result = host->allocate(host->user, argument(&caller, 0));
        else if (call->service == SERVICE_ASSERT)
            fail_assertion(&caller);
        else if (!host->release(host->user, argument(&caller, 0)))
            warp_fail(warp, action, (int)lane, "frees 0x%" PRIx64 ", which malloc did not give it",
                      argument(&caller, 0));
        if (core->error)
            return false;
        if (call->result.bytes)
            *(uint64_t *)argument_at(&caller, call->result) = result;
    }
    return true;
}
