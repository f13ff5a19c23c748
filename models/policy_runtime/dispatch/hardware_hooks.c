#include "models/policy_runtime/dispatch/hardware_hooks.h"

static void choose_cache(void *data, UmsimRequest *request)
{
    UmsimContext *policy = ((PolicyRuntime *)data)->roles[ROLE_REMOTE_CACHE];
    policy->policy.cache(policy, request);
    if (request->source == request->home)
        return;
    if (request->kind != UMSIM_LOAD || !context_has_processor(policy, request->source) ||
        request->source == request->requester) {
        context_fail(policy, "processor %u cannot serve that request of processor %u",
                     request->source, request->requester);
        request->source = request->home;
    }
}

static void send_request(void *data, UmsimRequest *request)
{
    UmsimContext *policy = ((PolicyRuntime *)data)->roles[ROLE_LINK];
    policy->policy.send(policy, request);
    if (request->wire_bytes > 2 * UMSIM_LINE_BYTES)
        context_fail(policy, "a line cannot take %u bytes on the wire", request->wire_bytes);
}

static void steer_translation(void *data, UmsimTranslation *translation)
{
    UmsimContext *policy = ((PolicyRuntime *)data)->roles[ROLE_TRANSLATION];
    policy->policy.translate(policy, translation);
}

/* The link policy goes last, since the others may hand it stores. */
static void fence(void *data, UmsimFence *event)
{
    const PolicyRuntime *runtime = data;
    UmsimContext *link = runtime->roles[ROLE_LINK];
    for (unsigned i = 0; i < runtime->count; i++)
        if (runtime->all[i] != link && runtime->all[i]->policy.on_fence)
            runtime->all[i]->policy.on_fence(runtime->all[i], event);
    if (link && link->policy.on_fence)
        link->policy.on_fence(link, event);
}

SteeringPort hardware_hooks(PolicyRuntime *runtime)
{
    UmsimContext *const *roles = runtime->roles;
    bool translates = roles[ROLE_TRANSLATION] && roles[ROLE_TRANSLATION]->policy.translate;
    return (SteeringPort){.policies = runtime,
                          .choose_cache = roles[ROLE_REMOTE_CACHE] ? choose_cache : NULL,
                          .send = roles[ROLE_LINK] && roles[ROLE_LINK]->policy.send ? send_request
                                                                                    : NULL,
                          .translate = translates ? steer_translation : NULL,
                          .fence = fence};
}

static void on_access(void *runtime, const UmsimAccess *access)
{
    if (access->requester != UMSIM_CPU)
        RUNTIME_NOTIFY((PolicyRuntime *)runtime, on_access, access);
}

void hardware_hooks_observe(PolicyRuntime *runtime, Ports *ports)
{
    if (runtime->future)
        ports_add_observer(ports, (AccessObserver){runtime->future, future_consume});
    if (runtime_sees_accesses(runtime))
        ports_add_observer(ports, (AccessObserver){runtime, on_access});
}
