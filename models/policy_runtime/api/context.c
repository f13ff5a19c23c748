#include <umsim/policy/context.h>

#include "models/policy_runtime/runtime.h"

#include <string.h>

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
        context->figures.counters[index] += amount;
    else
        umsim_fail(context, "counter %u is not in its descriptor", index);
}

void umsim_count_on(UmsimContext *context, UmsimProcessor gpu, unsigned index, uint64_t amount)
{
    unsigned count = context->entry->gpu_counter_count;
    if (index >= count)
        umsim_fail(context, "GPU counter %u is not in its descriptor", index);
    else if (context_require_gpu(context, gpu, "umsim_count_on"))
        context->figures.gpu_counters[gpu * count + index] += amount;
}

void umsim_sample(UmsimContext *context, unsigned index, uint64_t value)
{
    if (index < context->entry->histogram_count)
        histogram_add(&context->figures.histograms[index], value);
    else
        umsim_fail(context, "histogram %u is not in its descriptor", index);
}

void umsim_charge_energy(UmsimContext *context, double picojoules)
{
    if (picojoules >= 0)
        context->figures.energy_pj += picojoules;
    else
        umsim_fail(context, "umsim_charge_energy needs 0 pJ or more, not %g", picojoules);
}

void umsim_declare_storage(UmsimContext *context, uint64_t bits)
{
    context->figures.storage_bits += bits;
}

void *umsim_allocate(UmsimContext *context, size_t bytes)
{
    return context_allocate(context, bytes);
}

void *umsim_state(UmsimContext *context)
{
    return context->state;
}

static BlockStates *states_of(const UmsimContext *context, const UmsimBlock *block)
{
    return block_table_at(&context->block_states, block);
}

static void *made_on_demand(UmsimContext *context, void **state, size_t bytes)
{
    if (G_UNLIKELY(!*state))
        *state = context_allocate(context, bytes);
    return *state;
}

void *umsim_block_state(UmsimContext *context, UmsimBlock *block)
{
    return made_on_demand(context, &states_of(context, block)->whole,
                          context->policy.block_state_bytes);
}

void *umsim_page_state(UmsimContext *context, UmsimBlock *block, unsigned page)
{
    size_t bytes = context->policy.page_state_bytes;
    char *pages = made_on_demand(context, &states_of(context, block)->pages,
                                 bytes * context->world->description.pages_per_block);
    return pages + page * bytes;
}

uint32_t *umsim_page_counts(UmsimContext *context, UmsimBlock *block, unsigned page)
{
    const UmsimMachine *machine = &context->world->description;
    size_t each = machine->gpu_count + 1;
    unsigned group_shift = log2_of(machine->pages_per_gpu_page);
    uint32_t *counts =
        made_on_demand(context, &states_of(context, block)->counts,
                       each * sizeof *counts * (machine->pages_per_block >> group_shift));
    return counts + each * (page >> group_shift);
}

uint64_t umsim_random(UmsimContext *context)
{
    return random_next(&context->random);
}

uint64_t umsim_now_ps(const UmsimContext *context)
{
    return context->world->machine->queue->now_ps;
}

void umsim_set_timer(UmsimContext *context, uint64_t delay_ps, uint64_t tag)
{
    timers_set(&context->runtime->timers, context, delay_ps, tag);
}

void umsim_charge_time(UmsimContext *context, uint64_t time_ps)
{
    PolicyRuntime *runtime = context->runtime;
    /* The limit keeps sums of times from overflowing. The replay fails once it passes the limit. */
    time_ps = MIN(time_ps, END_OF_TIME_PS);
    if (runtime->waiter == NOBODY_WAITS)
        actions_charge(context->world->actions, time_ps);
    else
        runtime->toll.time_ps = MIN(runtime->toll.time_ps + time_ps, END_OF_TIME_PS);
}

void umsim_fail(UmsimContext *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    context_fail(context, "%s", message);
}

static UmsimContext *delegate(UmsimContext *context, PolicyRole role, const char *name)
{
    g_autoptr(GError) error = NULL;
    PolicyRuntime *runtime = context->runtime;
    UmsimContext *other =
        runtime->is_starting ? runtime_bring_in(runtime, name, role, &error) : NULL;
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
    const PolicyRuntime *runtime = context->runtime;
    const char *text = runtime->is_starting ? config_text(runtime->options.config, key) : NULL;
    if (!text)
        umsim_fail(context, "umsim_setting needs a known key, and the start hook; it got '%s'",
                   key);
    return text ? text : "";
}

const UmsimPolicy *umsim_policy_of(const UmsimContext *context)
{
    return &context->policy;
}

const UmsimMachine *umsim_machine(const UmsimContext *context)
{
    return &context->world->description;
}

UmsimProcessors umsim_can_reach(const UmsimContext *context, UmsimProcessor home)
{
    return context_has_processor(context, home) ? context->world->space->topology->can_reach[home]
                                                : 0;
}

UmsimProcessors umsim_fast_to(const UmsimContext *context, UmsimProcessor home)
{
    return context_has_processor(context, home) ? context->world->space->topology->fast_to[home]
                                                : 0;
}

uint64_t umsim_bandwidth(const UmsimContext *context, UmsimProcessor from, UmsimProcessor home)
{
    const VaSpace *space = context->world->space;
    if (!context_has_processor(context, from) || !context_has_processor(context, home))
        return 0;
    if (from != home)
        return space->topology->routes[from][home].bandwidth;
    return home == UMSIM_CPU ? space->spec->config.host.memory_bandwidth
                             : space->spec->config.gpu.memory_bandwidth;
}
