#include "models/analytic/profile/fault_log.h"

#include "models/analytic/profile/profiler.h"
#include "traces/import/other_tools.h"

#include <string.h>

#define FREE_MESSAGE "uvm range destroy"

enum { ADDRESS_FIELD = 1, ACCESS_TYPE_FIELD = 4 };

/* The kinds of fault are OpKinds. */
enum { EVENT_BATCH = OP_ATOMIC + 1, EVENT_FREE, EVENT_KIND_BITS = 3 };

typedef struct {
    AddressRange range; /* first, to be its own key */
    GSList *successors; /* that can have been allocated only once this was freed */
} LoggedRange;

typedef struct {
    GArray *events;     /* a fault's address above the kind */
    GPtrArray *ranges;  /* in the order in which they are freed */
    GPtrArray *lasting; /* those that the log lists, and does not show being freed */
    uint64_t faults;
} FaultLog;

static void logged_range_free(void *range)
{
    g_slist_free(((LoggedRange *)range)->successors);
    g_free(range);
}

/* Past the header that /dev/kmsg, dmesg or the system's journal puts before a message. */
static const char *message_of(const char *line)
{
    const char *journal = strstr(line, " kernel: "), *end = NULL;
    if (journal)
        line = journal + strlen(" kernel: ");
    else if (g_ascii_isdigit(*line) && (end = strchr(line, ';')))
        line = end + 1;
    if (*line == '[' && (end = strchr(line, ']')))
        line = end + 1;
    return line + strspn(line, " \t");
}

static void add_event(FaultLog *log, unsigned kind, uint64_t address)
{
    uint64_t event = address << EVENT_KIND_BITS | kind;
    g_array_append_val(log->events, event);
}

static bool parse_field(char *field, unsigned base, uint64_t least, uint64_t most, const char *what,
                        uint64_t *value, GError **error)
{
    g_strstrip(field);
    const char *digits = base == 16 && !g_ascii_strncasecmp(field, "0x", 2) ? field + 2 : field;
    return g_ascii_string_to_unsigned(digits, base, least, most, value, NULL) ||
           fail_input(error, "'%.40s' is not %s", field, what);
}

static bool read_fault(FaultLog *log, const char *message, GError **error)
{
    static const OpKind kinds[] = {OP_READ, OP_READ, OP_WRITE, OP_ATOMIC, OP_ATOMIC};
    g_auto(GStrv) fields = g_strsplit(message, ",", ACCESS_TYPE_FIELD + 2);
    uint64_t address = 0, type = 0;
    if (g_strv_length(fields) <= ACCESS_TYPE_FIELD)
        return fail_input(error, "a fault needs f,ADDRESS,TIME,FAULT_TYPE,ACCESS_TYPE");
    if (!parse_field(fields[ADDRESS_FIELD], 16, 0, ADDRESS_LIMIT - 1, "a hexadecimal address",
                     &address, error) ||
        !parse_field(fields[ACCESS_TYPE_FIELD], 10, 0, G_N_ELEMENTS(kinds) - 1,
                     "an access type from 0 to 4", &type, error))
        return false;
    add_event(log, kinds[type], address);
    log->faults++;
    return true;
}

static bool read_range(GPtrArray *ranges, const char *text, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(text, ",", -1);
    LoggedRange logged = {0};
    if (g_strv_length(fields) != 2)
        return fail_input(error, "a range needs 'ADDRESS, BYTES'");
    if (!parse_field(fields[0], 16, 0, ADDRESS_LIMIT - 1, "a hexadecimal address",
                     &logged.range.address, error) ||
        !parse_field(fields[1], 10, 1, TRACE_LARGEST_RANGE_BYTES, "a size from 1 byte to 4 TiB",
                     &logged.range.bytes, error))
        return false;
    g_ptr_array_add(ranges, g_memdup2(&logged, sizeof logged));
    return true;
}

/* Other messages are passed over, since the log is the whole kernel's. */
static bool read_line(FaultLog *log, const char *line, GError **error)
{
    const char *message = message_of(line), *colon = strrchr(message, ':');
    if (g_str_has_prefix(message, "f,"))
        return read_fault(log, message, error);
    if (g_str_has_prefix(message, "s,"))
        add_event(log, EVENT_BATCH, 0);
    if (g_str_has_prefix(message, FREE_MESSAGE)) {
        add_event(log, EVENT_FREE, 0);
        return read_range(log->ranges, colon ? colon + 1 : "", error);
    }
    if (g_str_has_prefix(message, "vrange,"))
        return read_range(log->lasting, message + strlen("vrange,"), error);
    /* log2csv.sh strips every header, and lists the ranges first. */
    bool is_bare = message == line + strspn(line, " \t");
    return !is_bare || g_ascii_strncasecmp(message, "0x", 2) ||
           read_range(log->lasting, message, error);
}

static bool read_log(FaultLog *log, const char *path, GError **error)
{
    g_autoptr(LineReader) reader = line_reader_open(path, error);
    if (!reader)
        return false;
    for (const char *line; (line = line_reader_next(reader, error));)
        if (!read_line(log, line, error))
            return fail_at_line(error, reader);
    return !*error && (log->faults || fail_input(error, "%s: no faults ('f,' lines) in this log",
                                                 line_reader_name(reader)));
}

static int compare_by_address(const void *a, const void *b)
{
    uint64_t left = (*(LoggedRange *const *)a)->range.address,
             right = (*(LoggedRange *const *)b)->range.address;
    return (left > right) - (left < right);
}

/* Nothing orders those that overlap, so they become one. */
static void add_lasting_ranges(const FaultLog *log)
{
    AddressRange *last = NULL;
    g_ptr_array_sort(log->lasting, compare_by_address);
    for (guint i = 0; i < log->lasting->len; i++) {
        const LoggedRange *next = log->lasting->pdata[i];
        if (last && next->range.address < last->address + last->bytes) {
            last->bytes = MAX(last->bytes, next->range.address + next->range.bytes - last->address);
            continue;
        }
        last = g_memdup2(next, sizeof *next);
        g_ptr_array_add(log->ranges, last);
    }
}

static void allocate_range(void *range, void *profiler)
{
    profiler_allocate(profiler, NULL, ((LoggedRange *)range)->range, MEMORY_MANAGED);
}

/* Each range is taken to have lived for as long as it can have. */
static void allocate_first_ranges(const FaultLog *log, Profiler *profiler)
{
    g_autoptr(GTree) live = g_tree_new(address_ranges_compare);
    for (guint i = log->ranges->len; i-- > 0;) {
        LoggedRange *range = log->ranges->pdata[i];
        for (LoggedRange *later; (later = g_tree_lookup(live, range));) {
            g_tree_remove(live, later);
            range->successors = g_slist_prepend(range->successors, later);
        }
        g_tree_insert(live, range, range);
    }
    for (GTreeNode *node = g_tree_node_first(live); node; node = g_tree_node_next(node))
        allocate_range(g_tree_node_value(node), profiler);
}

AccessProfile *analyze_fault_log(const char *path, uint64_t gpu_memory_bytes, GError **error)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GPtrArray) ranges = g_ptr_array_new_with_free_func(logged_range_free);
    g_autoptr(GPtrArray) lasting = g_ptr_array_new_with_free_func(logged_range_free);
    FaultLog log = {events, ranges, lasting, 0};
    if (!read_log(&log, path, error))
        return NULL;
    add_lasting_ranges(&log);
    Profiler *profiler = profiler_new(FROM_FAULT_LOG, 1, gpu_memory_bytes);
    allocate_first_ranges(&log, profiler);
    bool in_batch = false;
    for (guint i = 0, freed = 0; i < events->len; i++) {
        uint64_t event = g_array_index(events, uint64_t, i), kind = event % (1U << EVENT_KIND_BITS);
        if (kind == EVENT_FREE) {
            LoggedRange *range = ranges->pdata[freed++];
            profiler_free(profiler, range->range.address);
            g_slist_foreach(range->successors, allocate_range, profiler);
        } else if (kind != EVENT_BATCH) {
            if (!in_batch)
                profiler_begin_round(profiler, 0);
            profiler_fault(profiler, event >> EVENT_KIND_BITS, (OpKind)kind);
        }
        in_batch = kind <= OP_ATOMIC;
    }
    return profiler_finish(profiler);
}

bool is_fault_log(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(LineReader) reader =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? line_reader_open(path, &error) : NULL;
    size_t size = 0;
    const char *start = reader ? line_reader_peek(reader, &size, &error) : NULL;
    return start && starts_like_fault_log(start);
}
