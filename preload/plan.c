#include "preload/plan.h"

#include "preload/runtime.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SAY(line, format, ...)                                                                     \
    fprintf(stderr, "umsim-hints: %s:%" PRIu64 ": " format "\n", path, line, __VA_ARGS__)

/* The other fields are those of an allocation line. */
typedef struct {
    Hint hint;
    uint64_t same_size_seen;
    bool has_come;
    char *pointer; /* while it lives, if it takes hints */
    size_t bytes;
} Entry;

static const char *path;
static pid_t reader;
static Entry *entries, *entries_end;
static const Hint *some_prefetch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t allocations;
static _Atomic uint64_t launches, captured_launches;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_ENTRY(entry) for (Entry *entry = entries; (entry) != entries_end; (entry)++)
// NOLINTEND(bugprone-macro-parentheses)

static void add_entry(Hint hint)
{
    size_t count = entries ? (size_t)(entries_end - entries) : 0;
    if (!(entries = realloc(
              entries, (count + 1) * sizeof *entries))) // NOLINT(bugprone-suspicious-realloc-usage)
        abort();
    hint.name = NULL;
    entries[count] = (Entry){.hint = hint};
    entries_end = entries + count + 1;
}

/* A bad file stops the program, since a run that looks hinted and is not would mislead. */
__attribute__((constructor)) static void read_hints(void)
{
    if (!(path = getenv("UMSIM_HINTS")))
        return;
    FILE *file = fopen(path, "re");
    const char *problem = file ? NULL : "cannot open it";
    HintParser parser = {0};
    char *line = NULL;
    for (size_t capacity = 0; !problem && getline(&line, &capacity, file) >= 0;) {
        Hint hint;
        problem = hint_parse(&parser, line, &hint);
        if (!problem && hint.kind == HINT_MODULE && process_uses_cuda())
            SAY(parser.line, "only modprobe can set %s", hint.name);
        if (hint.kind >= HINT_ALLOCATION && hint.kind != HINT_MODULE)
            add_entry(hint);
    }
    free(line);
    if (file)
        fclose(file);
    if (problem || !parser.has_header) {
        SAY(parser.line, "%s", problem ? problem : "it is empty");
        exit(2);
    }
    FOR_EACH_ENTRY (entry)
        some_prefetch = entry->hint.kind == HINT_PREFETCH ? &entry->hint : some_prefetch;
    reader = getpid();
}

__attribute__((destructor)) static void report_what_differed(void)
{
    if (!entries || getpid() != reader || (!allocations && !process_uses_cuda()))
        return;
    if (!allocations) {
        SAY(entries->hint.line, "%s",
            "no allocation was seen; a CUDA program must be linked with -cudart shared");
        return;
    }
    FOR_EACH_ENTRY (entry)
        if (entry->hint.kind == HINT_ALLOCATION && !entry->has_come)
            SAY(entry->hint.line,
                "this allocation of %" PRIu64 " bytes never came, so its hints were not applied",
                entry->hint.bytes);
    if (some_prefetch && some_prefetch->launch_count && some_prefetch->launch_count != launches)
        SAY(some_prefetch->line,
            "%" PRIu64 " launches were seen, but the trace had %" PRIu64
            ", so prefetches may have gone with the wrong ones; those of libraries and graphs are "
            "not seen",
            (uint64_t)launches, some_prefetch->launch_count);
    if (some_prefetch && captured_launches)
        SAY(some_prefetch->line, "%" PRIu64 " launches went into graphs, and got no prefetches",
            (uint64_t)captured_launches);
}

static void apply(void *runtime, const Entry *allocation, const Hint *hint, void *stream)
{
    uint64_t offset = 0, bytes = 0;
    hint_scale(hint, &allocation->hint, allocation->bytes, &offset, &bytes);
    int status = bytes ? runtime_apply(runtime, hint, allocation->pointer + offset, bytes, stream)
                       : CUDA_SUCCESS;
    if (status != CUDA_SUCCESS)
        SAY(hint->line, "it failed with CUDA error %d", status);
}

/* A trace also counts allocations that are not seen here, such as libraries' own. So a line goes by
 * its place among those of its size, and by its ORDER only if that has found nothing by then. */
static Entry *line_for(size_t bytes, uint64_t order)
{
    Entry *by_size = NULL, *by_order = NULL;
    FOR_EACH_ENTRY (entry) {
        const Hint *hint = &entry->hint;
        bool goes_by_size = hint->has_same_size && hint->bytes == bytes;
        if (hint->kind != HINT_ALLOCATION || entry->has_come)
            continue;
        if (goes_by_size && entry->same_size_seen++ == hint->same_size)
            by_size = entry;
        if (!goes_by_size && hint->order == order)
            by_order = entry;
    }
    return by_size ? by_size : by_order;
}

static void claim(Entry *allocation, void *runtime, void *pointer, size_t bytes, bool is_managed)
{
    const Hint *hint = &allocation->hint;
    allocation->has_come = true;
    if (!is_managed) {
        SAY(hint->line,
            "allocation %" PRIu64
            " is device memory, and takes no hints; set UMSIM_HINTS_MANAGED=1",
            hint->order);
        return;
    }
    if (bytes != hint->bytes)
        SAY(hint->line,
            "allocation %" PRIu64 " has %zu bytes, not %" PRIu64
            "; its ranges are scaled, but it may be the wrong one",
            hint->order, bytes, hint->bytes);
    allocation->pointer = pointer;
    allocation->bytes = bytes;
    for (const Entry *entry = allocation + 1;
         entry != entries_end && entry->hint.kind != HINT_ALLOCATION; entry++)
        if (entry->hint.kind != HINT_PREFETCH)
            apply(runtime, allocation, &entry->hint, NULL);
}

/* Several lines may be about one allocation. */
void plan_note_allocation(void *runtime, void *pointer, size_t bytes, bool is_managed)
{
    pthread_mutex_lock(&lock);
    const Entry *found = line_for(bytes, allocations++);
    FOR_EACH_ENTRY (entry)
        if (found && entry->hint.kind == HINT_ALLOCATION && entry->hint.order == found->hint.order)
            claim(entry, runtime, pointer, bytes, is_managed);
    pthread_mutex_unlock(&lock);
}

void plan_note_free(const void *pointer)
{
    pthread_mutex_lock(&lock);
    FOR_EACH_ENTRY (entry)
        entry->pointer = entry->pointer == pointer ? NULL : entry->pointer;
    pthread_mutex_unlock(&lock);
}

static void prefetch_around(void *runtime, void *stream, uint64_t launch, bool is_after)
{
    pthread_mutex_lock(&lock);
    const Entry *allocation = NULL;
    FOR_EACH_ENTRY (entry)
        if (entry->hint.kind == HINT_ALLOCATION)
            allocation = entry->pointer ? entry : NULL;
        else if (allocation && hint_is_due(&entry->hint, launch, is_after))
            apply(runtime, allocation, &entry->hint, stream);
    pthread_mutex_unlock(&lock);
}

uint64_t plan_before_launch(void *runtime, void *stream)
{
    if (some_prefetch && runtime_is_capturing(runtime, stream)) {
        captured_launches++;
        return CAPTURED_LAUNCH;
    }
    uint64_t launch = launches++;
    prefetch_around(runtime, stream, launch, false);
    return launch;
}

void plan_after_launch(void *runtime, void *stream, uint64_t launch)
{
    if (launch != CAPTURED_LAUNCH)
        prefetch_around(runtime, stream, launch, true);
}
