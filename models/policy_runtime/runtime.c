#include "models/driver/driver.h"

#include <string.h>

static UmsimContext *bring_in(Driver *driver, const char *name, PolicyRole role, GError **error)
{
    PolicyHost *host = &driver->policies;
    const CatalogEntry *entry = policy_catalog_find(host->catalog, name, role, error);
    if (!entry)
        return NULL;
    for (unsigned i = 0; i < host->count; i++)
        if (host->all[i]->entry == entry)
            return host->all[i];
    if (host->count == MOST_POLICIES) {
        fail_input(error, "more policies at once than the limit of %d", MOST_POLICIES);
        return NULL;
    }
    UmsimContext *context = host->all[host->count] = g_new0(UmsimContext, 1);
    *context = (UmsimContext){.policy = entry->policy,
                              .entry = entry,
                              .driver = driver,
                              .index = host->count++,
                              .random = {hash_mix(host->seed) + g_str_hash(name)}};
    context->parameters = umsim_allocate(context, entry->parameter_count * sizeof(uint64_t));
    context->counters = umsim_allocate(context, entry->counter_count * sizeof(uint64_t));
    context->state = umsim_allocate(context, entry->policy.state_bytes);
    config_read(host->config, name, context->parameters);
    if (context->policy.start)
        context->policy.start(context);
    context->has_started = true;
    return context;
}

bool policy_host_start(Driver *driver, Config *config, const PolicyCatalog *catalog, uint64_t seed,
                       GError **error)
{
    PolicyHost *host = &driver->policies;
    *host = (PolicyHost){.owned = g_ptr_array_new_with_free_func(g_free),
                         .allocation_states = g_ptr_array_new(),
                         .config = config,
                         .catalog = catalog,
                         .seed = seed};
    const char *names[POLICY_ROLES];
    config_read(config, "policy", names);
    for (PolicyRole role = 0; role < POLICY_ROLES; role++) {
        if (!strcmp(names[role], "none") && role != ROLE_SCHEDULER && role != ROLE_MIGRATION)
            continue;
        if (driver->rehearsed && role != ROLE_SCHEDULER)
            continue;
        host->roles[role] = bring_in(driver, names[role], role, error);
        g_autofree char *key = g_strconcat("policy.", policy_role_settings[role].name, NULL);
        /* A policy that refuses to start has been given a configuration that it cannot use. */
        if (driver->queue->error)
            fail_input(error, "%s", driver->queue->error->message);
        if (!host->roles[role] || driver->queue->error)
            return config_blame(config, key, error);
    }
    host->config = NULL;
    return true;
}

void policy_host_stop(PolicyHost *host)
{
    for (unsigned i = 0; i < host->count; i++)
        if (host->all[i]->policy.finish)
            host->all[i]->policy.finish(host->all[i]);
    for (unsigned i = 0; i < host->count; i++) {
        for (int gpu = 0; gpu < MOST_PROCESSORS; gpu++) {
            frame_queues_free(host->all[i]->frame_queues[gpu]);
            if (host->all[i]->frame_states[gpu])
                g_array_unref(host->all[i]->frame_states[gpu]);
        }
        g_free(host->all[i]);
    }
    while (host->timers.head)
        g_free(g_queue_pop_head_link(&host->timers)->data);
    g_ptr_array_unref(host->allocation_states);
    g_ptr_array_unref(host->owned);
}

bool policy_host_sees_accesses(const PolicyHost *host)
{
    for (unsigned i = 0; i < host->count; i++)
        if (host->all[i]->policy.on_access)
            return true;
    return false;
}

bool policy_host_needs(const PolicyHost *host, uint64_t need)
{
    for (unsigned i = 0; i < host->count; i++)
        if (host->all[i]->policy.needs & need)
            return true;
    return false;
}

bool policy_declares(UmsimContext *context, uint64_t needs, const char *service)
{
    if (!(context->policy.needs & needs))
        umsim_fail(context, "to call %s, its descriptor must have .needs = %s", service,
                   needs & UMSIM_NEEDS_COMPILER ? "UMSIM_NEEDS_COMPILER" : "UMSIM_NEEDS_FUTURE");
    return context->policy.needs & needs;
}

void policy_host_reset_counters(PolicyHost *host)
{
    for (unsigned i = 0; i < host->count; i++)
        memset(host->all[i]->counters, 0, host->all[i]->entry->counter_count * sizeof(uint64_t));
}

json_t *policy_host_counters_json(const PolicyHost *host)
{
    json_t *policies = json_object();
    for (unsigned i = 0; i < host->count; i++) {
        const UmsimContext *context = host->all[i];
        if (!context->entry->counter_count)
            continue;
        json_t *counters = json_object();
        for (unsigned counter = 0; counter < context->entry->counter_count; counter++)
            json_object_set_new(counters, context->policy.counters[counter],
                                json_integer((json_int_t)context->counters[counter]));
        json_object_set_new(policies, context->policy.name, counters);
    }
    return policies;
}

static UmsimContext *delegate(UmsimContext *context, PolicyRole role, const char *name)
{
    g_autoptr(GError) error = NULL;
    UmsimContext *other =
        context->driver->policies.config ? bring_in(context->driver, name, role, &error) : NULL;
    if (!other)
        umsim_fail(context, "%s",
                   error ? error->message
                         : "umsim_delegate may be called from the start hook only");
    else if (!other->has_started)
        umsim_fail(context, "it cannot hand its decisions to %s, as they would come back to it",
                   name);
    return other && other->has_started ? other : NULL;
}

UmsimContext *umsim_delegate(UmsimContext *context, const char *name)
{
    return delegate(context, POLICY_ROLES, name);
}

UmsimContext *umsim_delegate_role(UmsimContext *context, const char *role, const char *name)
{
    for (PolicyRole known = 0; known < POLICY_ROLES; known++)
        if (!strcmp(policy_role_settings[known].name, role))
            return delegate(context, known, name);
    umsim_fail(context, "there is no role '%s'", role);
    return NULL;
}

const char *umsim_setting(UmsimContext *context, const char *key)
{
    const Config *config = context->driver->policies.config;
    const char *text = config ? config_text(config, key) : NULL;
    if (!text)
        umsim_fail(context, "umsim_setting needs a known key, and the start hook; it got '%s'",
                   key);
    return text ? text : "";
}

const UmsimPolicy *umsim_policy_of(const UmsimContext *context)
{
    return &context->policy;
}

void umsim_fail(UmsimContext *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    event_queue_fail(context->driver->queue, SIM_ERROR_RUN, "policy %s: %s", context->policy.name,
                     message);
}

uint64_t umsim_parameter(const UmsimContext *context, unsigned index)
{
    return index < context->entry->parameter_count ? context->parameters[index] : 0;
}

const char *umsim_parameter_text(const UmsimContext *context, unsigned index)
{
    const char *text = "";
    if (index < context->entry->parameter_count &&
        context->entry->settings[index].type == SETTING_IS_TEXT)
        memcpy(&text, &context->parameters[index], sizeof text);
    return text;
}

void umsim_count(UmsimContext *context, unsigned index, uint64_t amount)
{
    if (index < context->entry->counter_count)
        context->counters[index] += amount;
    else
        umsim_fail(context, "counter %u is not in its descriptor", index);
}

void *umsim_allocate(UmsimContext *context, size_t bytes)
{
    void *memory = g_malloc0(MAX(bytes, 1));
    g_ptr_array_add(context->driver->policies.owned, memory);
    return memory;
}

void *umsim_state(UmsimContext *context)
{
    return context->state;
}

enum { SLOT_WHOLE, SLOT_PAGES, SLOT_COUNTS, SLOTS_PER_POLICY };

static void *state_in(UmsimContext *context, void ***slots, unsigned slot, size_t bytes)
{
    const PolicyHost *host = &context->driver->policies;
    if (G_UNLIKELY(!*slots))
        *slots = umsim_allocate(context, (size_t)(host->config ? MOST_POLICIES : host->count) *
                                             SLOTS_PER_POLICY * sizeof(void *));
    void **state = &(*slots)[context->index * SLOTS_PER_POLICY + slot];
    if (G_UNLIKELY(!*state))
        *state = umsim_allocate(context, bytes);
    return *state;
}

/* By index, so that an allocation can be given state before the program makes it. */
void *umsim_allocation_state(UmsimContext *context, const UmsimAllocation *allocation)
{
    GPtrArray *states = context->driver->policies.allocation_states;
    guint position = allocation->bytes ? (guint)allocation->index + 1 : 0;
    if (position >= states->len)
        g_ptr_array_set_size(states, (int)position + 1);
    void **slots = states->pdata[position];
    void *state = state_in(context, &slots, SLOT_WHOLE, context->policy.allocation_state_bytes);
    states->pdata[position] = slots;
    return state;
}

void *umsim_block_state(UmsimContext *context, UmsimBlock *block)
{
    return state_in(context, &block->policy_state, SLOT_WHOLE, context->policy.block_state_bytes);
}

void *umsim_page_state(UmsimContext *context, UmsimBlock *block, unsigned page)
{
    size_t bytes = context->policy.page_state_bytes;
    char *pages = state_in(context, &block->policy_state, SLOT_PAGES,
                           bytes * context->driver->facts.pages_per_block);
    return pages + page * bytes;
}

uint32_t *umsim_page_counts(UmsimContext *context, UmsimBlock *block, unsigned page)
{
    const UmsimMachine *machine = &context->driver->facts;
    size_t each = machine->gpu_count + 1;
    unsigned group_shift = (unsigned)__builtin_ctz(machine->pages_per_gpu_page);
    uint32_t *counts = state_in(context, &block->policy_state, SLOT_COUNTS,
                                each * sizeof *counts * (machine->pages_per_block >> group_shift));
    return counts + each * (page >> group_shift);
}

/* Grown to all the GPU's frames at once, so that pointers stay good for the length of a hook. */
void *umsim_frame_state(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    size_t bytes = MAX(1, context->policy.frame_state_bytes);
    GArray **states = &context->frame_states[gpu];
    if (G_UNLIKELY(!*states))
        *states = g_array_new(FALSE, TRUE, (guint)bytes);
    guint frames = context->driver->memories[gpu].frames->len;
    if (G_UNLIKELY(frame >= frames)) {
        umsim_fail(context, "gpu%u has no frame %u", gpu - UMSIM_GPU(0), frame);
        return umsim_allocate(context, bytes);
    }
    if ((*states)->len < frames)
        g_array_set_size(*states, frames);
    return (*states)->data + frame * bytes;
}

uint64_t umsim_random(UmsimContext *context)
{
    return random_next(&context->random);
}

typedef struct {
    Event event;
    UmsimContext *context;
    uint64_t tag;
    GList link;
} Timer;

static void fire(Event *event)
{
    g_autofree Timer *timer = CONTAINER_OF(event, Timer, event);
    UmsimContext *context = timer->context;
    g_queue_unlink(&context->driver->policies.timers, &timer->link);
    driver_note_turn(context->driver);
    if (context->policy.on_timer)
        context->policy.on_timer(context, timer->tag);
}

void umsim_set_timer(UmsimContext *context, uint64_t delay_ps, uint64_t tag)
{
    Timer *timer = g_new(Timer, 1);
    *timer = (Timer){.event.run = fire, .context = context, .tag = tag, .link.data = timer};
    g_queue_push_tail_link(&context->driver->policies.timers, &timer->link);
    event_schedule(context->driver->queue, &timer->event,
                   umsim_now_ps(context) + MIN(delay_ps, END_OF_TIME_PS));
}
