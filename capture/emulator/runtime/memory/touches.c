#include "capture/emulator/runtime/memory/touches.h"

#include <errno.h>
#include <glib.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

/* glibc's own name for it, since system_calls.c takes the usual one. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old); // NOLINT

enum { FIRST_LOG_BYTES = 1 << 20 };

typedef struct Mapping Mapping;
struct Mapping {
    uintptr_t address;
    size_t bytes;
    char *other_view;
    uint8_t *protections;           /* of each page */
    size_t first_open, end_of_open; /* the pages that may be readable */
    Mapping *next_open;
};

typedef struct {
    uint64_t touch;
    uint32_t thread, order;
} Entry;

/* The handler takes no lock but this one, and calls no allocator but mmap. Whoever holds the lock
 * touches nothing of the program's. */
static atomic_flag is_locked = ATOMIC_FLAG_INIT;
static GTree *_Atomic mappings;
static Mapping *open_mappings;
static Entry *entries;
static size_t entry_count, log_bytes, page_bytes;
static struct sigaction next_handler;
/* A signal handler may write its own buffers while its thread holds the lock, so those need none.
 */
static atomic_uintptr_t least_address = UINTPTR_MAX, end_address;

static void lock(void)
{
    while (atomic_flag_test_and_set_explicit(&is_locked, memory_order_acquire))
        sched_yield();
}

static void unlock(void)
{
    atomic_flag_clear_explicit(&is_locked, memory_order_release);
}

static int compare_mappings(const void *a, const void *b)
{
    const Mapping *left = a, *right = b;
    return left->address + left->bytes <= right->address
               ? -1
               : left->address >= right->address + right->bytes;
}

static Mapping *mapping_at(uintptr_t address)
{
    return g_tree_lookup(mappings, &(Mapping){.address = address, .bytes = 1});
}

static void protect_all(void)
{
    for (Mapping *mapping = open_mappings; mapping; mapping = mapping->next_open) {
        size_t pages = mapping->end_of_open - mapping->first_open;
        mprotect((char *)mapping->address + mapping->first_open * page_bytes, pages * page_bytes,
                 PROT_NONE);
        memset(mapping->protections + mapping->first_open, PROT_NONE, pages);
        mapping->end_of_open = 0;
    }
    open_mappings = NULL;
}

static void log_touch(uintptr_t address, bool writes)
{
    static _Thread_local __attribute__((tls_model("initial-exec"))) uint32_t thread;
    thread = thread ? thread : (uint32_t)gettid();
    if ((entry_count + 1) * sizeof *entries > log_bytes) {
        entries = mremap(entries, log_bytes, 2 * log_bytes, MREMAP_MAYMOVE);
        log_bytes *= 2;
        if (entries == MAP_FAILED)
            abort();
    }
    entries[entry_count] = (Entry){2 * address + writes, thread, (uint32_t)entry_count};
    entry_count++;
}

static void open_page(Mapping *mapping, uintptr_t address, bool writes)
{
    size_t page = (address - mapping->address) / page_bytes;
    uint8_t protection = PROT_READ | (writes ? PROT_WRITE : 0);
    if (mapping->protections[page] >= protection)
        return;
    /* Scattered pages can use up the areas that Linux allows a process; then all start anew. */
    for (int tries = 0;
         mprotect((char *)mapping->address + page * page_bytes, page_bytes, protection) != 0;
         tries++)
        if (tries)
            abort();
        else
            protect_all();
    if (!mapping->end_of_open) {
        mapping->next_open = open_mappings;
        open_mappings = mapping;
        mapping->first_open = page;
    }
    mapping->first_open = MIN(mapping->first_open, page);
    mapping->end_of_open = MAX(mapping->end_of_open, page + 1);
    mapping->protections[page] = protection;
    log_touch(address, writes);
}

/* Where the processor is not asked, a write shows as a read and then a write. */
static bool is_write(const ucontext_t *context, bool was_readable)
{
#ifdef __x86_64__
    const greg_t write_bit = 2;
    (void)was_readable;
    return context->uc_mcontext.gregs[REG_ERR] & write_bit;
#else
    (void)context;
    return was_readable;
#endif
}

static void on_fault(int number, siginfo_t *fault, void *context)
{
    int programs_errno = errno;
    uintptr_t address = (uintptr_t)fault->si_addr;
    lock();
    Mapping *mapping = fault->si_code == SEGV_ACCERR ? mapping_at(address) : NULL;
    if (mapping)
        open_page(
            mapping, address,
            is_write(context, mapping->protections[(address - mapping->address) / page_bytes]));
    struct sigaction next = next_handler;
    if (!mapping && (unsigned)next.sa_flags & SA_RESETHAND)
        next_handler = (struct sigaction){0};
    unlock();
    errno = programs_errno;
    if (mapping)
        return;
    if (next.sa_handler == SIG_DFL || next.sa_handler == SIG_IGN) {
        __sigaction(number, &(struct sigaction){0}, NULL);
        raise(number);
    } else if (next.sa_flags & SA_SIGINFO) {
        next.sa_sigaction(number, fault, context);
    } else {
        next.sa_handler(number);
    }
}

static void start(void)
{
    page_bytes = (size_t)getpagesize();
    entries = mmap(NULL, log_bytes = FIRST_LOG_BYTES, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {.sa_sigaction = on_fault,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /* Another handler might touch managed memory while this one holds the lock. */
    sigfillset(&action.sa_mask);
    __sigaction(SIGSEGV, &action, &next_handler);
    mappings = g_tree_new(compare_mappings);
}

char *touches_map(uint64_t *address, size_t bytes)
{
    if (!mappings)
        start();
    /* An old size of 0 makes a second view of shared memory. */
    char *view =
        mmap((void *)*address, bytes, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    char *other = view == MAP_FAILED ? view : mremap(view, 0, bytes, MREMAP_MAYMOVE);
    if (other == MAP_FAILED || mprotect(other, bytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(view, bytes);
        return NULL;
    }
    *address = (uintptr_t)view;
    Mapping *mapping = g_new(Mapping, 1);
    *mapping = (Mapping){*address, bytes, other, g_malloc0(bytes / page_bytes), 0, 0, NULL};
    lock();
    g_tree_insert(mappings, mapping, mapping);
    least_address = MIN(least_address, *address);
    end_address = MAX(end_address, *address + bytes);
    unlock();
    return other;
}

void touches_unmap(uint64_t address)
{
    lock();
    Mapping *mapping = mapping_at(address);
    g_tree_remove(mappings, mapping);
    Mapping **link = &open_mappings;
    while (*link && *link != mapping)
        link = &(*link)->next_open;
    *link = *link ? mapping->next_open : NULL;
    unlock();
    munmap((void *)mapping->address, mapping->bytes);
    munmap(mapping->other_view, mapping->bytes);
    g_free(mapping->protections);
    g_free(mapping);
}

void touches_protect_again(void)
{
    if (!mappings)
        return;
    lock();
    protect_all();
    unlock();
}

static int by_thread(const void *a, const void *b)
{
    const Entry *left = a, *right = b;
    if (left->thread != right->thread)
        return left->thread < right->thread ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

/* How threads interleave differs from run to run, so they go one after another, oldest first. */
uint64_t *touches_take(size_t *count)
{
    lock();
    *count = entry_count;
    g_autofree Entry *taken = g_memdup2(entries, entry_count * sizeof *entries);
    entry_count = 0;
    unlock();
    uint64_t *touches = g_new(uint64_t, *count);
    if (*count)
        qsort(taken, *count, sizeof *taken, by_thread);
    for (size_t i = 0; i < *count; i++)
        touches[i] = taken[i].touch;
    return touches;
}

void *touches_redirect(uintptr_t address, size_t bytes)
{
    if (address >= least_address && address < end_address && bytes) {
        lock();
        const Mapping *mapping = mapping_at(address);
        if (mapping && bytes <= mapping->address + mapping->bytes - address)
            address += (uintptr_t)mapping->other_view - mapping->address;
        unlock();
    }
    return (void *)address;
}

void touches_note(uintptr_t start, size_t bytes, bool writes)
{
    int programs_errno = errno;
    lock();
    Mapping *mapping = mapping_at(start);
    for (uintptr_t address = start; mapping && address < start + bytes;
         address += page_bytes - address % page_bytes)
        open_page(mapping, address, writes);
    unlock();
    errno = programs_errno;
}

int touches_set_next_handler(const struct sigaction *action, struct sigaction *old)
{
    if (!mappings)
        return __sigaction(SIGSEGV, action, old);
    struct sigaction wanted = action ? *action : next_handler, before = next_handler;
    lock();
    next_handler = wanted;
    unlock();
    if (old)
        *old = before;
    return 0;
}
