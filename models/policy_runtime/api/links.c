#include "models/policy_runtime/api/links.h"

#include "models/driver/migration/frames.h"
#include "models/hardware/memory/remote_cache.h"
#include "models/hardware/memory/remote_path.h"
#include "models/hardware/mmu/translation.h"
#include "models/observers/line_audit.h"

static void choose_cache(void *data, UmsimRequest *request)
{
    const Driver *driver = data;
    UmsimContext *policy = driver->policies.roles[ROLE_REMOTE_CACHE];
    policy->policy.cache(policy, request);
    if (request->source == request->home)
        return;
    if (request->kind != UMSIM_LOAD || request->source > driver->facts.gpu_count ||
        request->source == request->requester) {
        umsim_fail(policy, "processor %u cannot serve that request of processor %u",
                   request->source, request->requester);
        request->source = request->home;
    }
}

static void send_request(void *data, UmsimRequest *request)
{
    UmsimContext *policy = ((Driver *)data)->policies.roles[ROLE_LINK];
    policy->policy.send(policy, request);
}

static void steer_translation(void *data, UmsimTranslation *translation)
{
    UmsimContext *policy = ((Driver *)data)->policies.roles[ROLE_TRANSLATION];
    policy->policy.translate(policy, translation);
}

/* The link policy goes last, since the others may hand it stores. */
static void fence(void *data, UmsimFence *event)
{
    const PolicyHost *host = &((Driver *)data)->policies;
    UmsimContext *link = host->roles[ROLE_LINK];
    for (unsigned i = 0; i < host->count; i++)
        if (host->all[i] != link && host->all[i]->policy.on_fence)
            host->all[i]->policy.on_fence(host->all[i], event);
    if (link && link->policy.on_fence)
        link->policy.on_fence(link, event);
}

void hardware_services_connect(Driver *driver)
{
    Machine *machine = driver->machine;
    UmsimContext *const *roles = driver->policies.roles;
    machine->hooks.choose_cache = roles[ROLE_REMOTE_CACHE] ? choose_cache : NULL;
    machine->hooks.send = roles[ROLE_LINK] ? send_request : NULL;
    if (roles[ROLE_TRANSLATION] && roles[ROLE_TRANSLATION]->policy.translate)
        machine->hooks.translate = steer_translation;
    machine->hooks.fence = fence;
    if (driver->checking && machine->line_caches->len)
        machine->line_audit = line_audit_new(machine);
}

static bool are_known(const UmsimContext *context, UmsimProcessor from, UmsimProcessor to)
{
    return from <= context->driver->facts.gpu_count && to <= context->driver->facts.gpu_count;
}

/* A wrong number fails the replay, and gives the first GPU so that the hook can return. */
static Gpu *gpu_at(UmsimContext *context, UmsimProcessor gpu)
{
    bool exists = gpu != UMSIM_CPU && are_known(context, gpu, gpu);
    if (!exists)
        umsim_fail(context, "processor %u is no GPU", gpu);
    return &context->driver->machine->gpus[exists ? gpu : UMSIM_GPU(0)];
}

static bool reserve_memory(Driver *driver, uint64_t bytes)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, driver->facts.gpus)
        driver->memories[gpu].device_bytes += bytes;
    return frames_capacity(driver, UMSIM_GPU(0)) > 0;
}

/* A larger cache would behave no differently, and its tags would only take our own memory. */
static uint64_t ample_cache_bytes(const Driver *driver)
{
    uint64_t bytes = 64 * MIB;
    for (size_t i = 0; i < driver->trace->items->len && bytes < TIB; i++)
        if (trace_at(driver->trace, i)->kind == ITEM_ALLOC)
            bytes += 4 * trace_at(driver->trace, i)->range.bytes;
    return MIN(bytes, TIB);
}

UmsimCache *umsim_cache_new(UmsimContext *context, UmsimStorage storage, UmsimCoherence coherence,
                            uint64_t share)
{
    Driver *driver = context->driver;
    Machine *machine = driver->machine;
    double part = (double)MIN(share, MILLIONTHS) / MILLIONTHS;
    uint64_t bytes = storage == UMSIM_IN_MEMORY
                         ? (uint64_t)(part * (double)machine->config.gpu.memory_bytes)
                         : 0;
    if (!driver->policies.config || storage > UMSIM_IN_FLIGHT || coherence > UMSIM_WRITE_BACK)
        umsim_fail(context, "umsim_cache_new needs the start hook, and a known kind of cache");
    else if (storage == UMSIM_IN_L2 && machine->gpus[UMSIM_GPU(0)].l2.ways != CACHE_WAYS)
        umsim_fail(context, "it needs a part of L2, but there is none, or another policy has one");
    else if (!reserve_memory(driver, bytes))
        umsim_fail(context, "its cache would leave no frame for pages; raise gpu.memory, or lower "
                            "its share or gpu.frame_size");
    else
        return line_cache_new(machine, storage, coherence, share,
                              MIN(bytes, ample_cache_bytes(driver)));
    return NULL;
}

uint64_t umsim_latency_ps(const UmsimContext *context, UmsimProcessor from, UmsimProcessor to)
{
    return are_known(context, from, to)
               ? context->driver->machine->topology->routes[from][to].latency_ps
               : 0;
}

static uint64_t send_bytes(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                           uint64_t bytes, const uint64_t *overhead_bytes)
{
    Machine *machine = context->driver->machine;
    Gpu *gpu = gpu_at(context, from);
    uint64_t now_ps = machine->queue->now_ps;
    if (!are_known(context, from, to) || bytes > TIB || (overhead_bytes && *overhead_bytes > TIB)) {
        umsim_fail(context, "cannot send %" PRIu64 " bytes to processor %u", bytes, to);
        return now_ps;
    }
    const Route *route = &machine->topology->routes[from][to];
    uint64_t carried_ps = overhead_bytes ? route_packet(route, bytes, *overhead_bytes, now_ps)
                                         : route_stream(route, true, bytes, now_ps, now_ps);
    if (to != UMSIM_CPU) {
        machine->gpus[to].stats.memory_bytes += bytes;
        resource_use(&machine->gpus[to].memory, now_ps, now_ps,
                     transfer_time_ps(bytes, machine->config.gpu.memory_bandwidth));
    }
    gpu->sent_until_ps = MAX(gpu->sent_until_ps, carried_ps + 2 * route->latency_ps);
    return carried_ps;
}

uint64_t umsim_send_packet(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                           uint64_t payload_bytes, uint64_t overhead_bytes)
{
    return send_bytes(context, from, to, payload_bytes, &overhead_bytes);
}

uint64_t umsim_send_copy(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                         uint64_t bytes)
{
    return send_bytes(context, from, to, bytes, NULL);
}

void umsim_forward_store(UmsimContext *context, UmsimProcessor from, UmsimProcessors to,
                         uint64_t address, unsigned bytes)
{
    Machine *machine = context->driver->machine;
    Gpu *gpu = gpu_at(context, from);
    unsigned offset = address % LINE_BYTES;
    bytes = CLAMP(bytes, 1, LINE_BYTES - offset);
    UMSIM_FOR_EACH_PROCESSOR (home, to & machine->all_gpus & ~UMSIM_ONLY(gpu->id)) {
        UmsimRequest request = {
            .block = umsim_block_at(context, address),
            .address = address / LINE_BYTES * LINE_BYTES,
            .page = page_in_block(&machine->geometry, address),
            .offset = offset,
            .bytes = bytes,
            .kind = UMSIM_STORE,
            .requester = gpu->id,
            .home = home,
            .ready_ps = machine->queue->now_ps,
            .sectors = first_line(address, MIN(bytes, LINE_BYTES), small_store_of(OP_WRITE, bytes))
                           .sectors,
            .source = home};
        uint64_t landed_ps = remote_send(machine, &request).landed_ps;
        gpu->sent_until_ps = MAX(gpu->sent_until_ps, landed_ps);
    }
}

unsigned umsim_link_count(const UmsimContext *context)
{
    return context->driver->machine->topology->links->len;
}

static Link *link_at(const UmsimContext *context, unsigned link)
{
    return link < umsim_link_count(context) ? context->driver->machine->topology->links->pdata[link]
                                            : NULL;
}

/* Work is booked when it joins a queue, so what still waits is taken off. */
static uint64_t busy_so_far(const UmsimContext *context, uint64_t booked_ps, Resource resource)
{
    uint64_t now_ps = umsim_now_ps(context);
    return booked_ps - MIN(booked_ps, MAX(resource.free_ps, now_ps) - now_ps);
}

uint64_t umsim_link_busy_ps(const UmsimContext *context, unsigned link, unsigned direction)
{
    const Channel *channel =
        link_at(context, link) ? &link_at(context, link)->channels[direction != 0] : NULL;
    return channel ? busy_so_far(context, channel->busy_ps, channel->wire) : 0;
}

bool umsim_link_joins_peers(const UmsimContext *context, unsigned link)
{
    const Link *found = link_at(context, link);
    return found && found->is_routed && found->config.role == LINK_PEER;
}

unsigned umsim_inbound_link(const UmsimContext *context, UmsimProcessor gpu, UmsimProcessor home,
                            unsigned *direction)
{
    const Topology *topology = context->driver->machine->topology;
    guint index = topology->links->len;
    const Hop *hop = are_known(context, gpu, home) && topology->routes[gpu][home].hop_count
                         ? topology->routes[gpu][home].hops
                         : NULL;
    *direction = hop && hop->back == &hop->link->channels[1];
    if (hop)
        g_ptr_array_find(topology->links, hop->link, &index);
    return index;
}

void umsim_split_link(UmsimContext *context, unsigned link, uint64_t share, uint64_t pause_ps)
{
    Link *found = link_at(context, link);
    uint64_t now_ps = umsim_now_ps(context);
    if (!found || share < MILLIONTHS / 100 || share > MILLIONTHS - MILLIONTHS / 100) {
        umsim_fail(context, "cannot give %" PRIu64 " millionths of link %u to one direction", share,
                   link);
        return;
    }
    link_split(found, share);
    for (int side = 0; side < 2; side++)
        resource_use(&found->channels[side].wire, now_ps, now_ps, MIN(pause_ps, PS_PER_S));
}

uint64_t umsim_memory_busy_ps(const UmsimContext *context, UmsimProcessor gpu)
{
    const Machine *machine = context->driver->machine;
    if (gpu == UMSIM_CPU || !are_known(context, gpu, gpu))
        return 0;
    return busy_so_far(context,
                       transfer_time_ps(machine->gpus[gpu].stats.memory_bytes,
                                        machine->config.gpu.memory_bandwidth),
                       machine->gpus[gpu].memory);
}

static Sm *sm_at(UmsimContext *context, UmsimProcessor gpu, unsigned sm)
{
    return &gpu_at(context, gpu)->sms[sm % context->driver->facts.sms_per_gpu];
}

UmsimTlb *umsim_first_tlb(UmsimContext *context, UmsimProcessor gpu, unsigned sm)
{
    return sm_at(context, gpu, sm)->tlbs[0];
}

UmsimTlb *umsim_last_tlb(UmsimContext *context, UmsimProcessor gpu, unsigned sm)
{
    return sm_at(context, gpu, sm)->tlbs[translation_last_level(context->driver->machine)];
}

UmsimTlb *umsim_host_tlb(UmsimContext *context)
{
    return &context->driver->machine->host_tlb;
}

UmsimTlb *umsim_tlb_new(UmsimContext *context, UmsimProcessor gpu, unsigned entries)
{
    Tlb *tlb = g_new(Tlb, 1);
    *tlb = tlb_new(entries, 0);
    g_ptr_array_add(gpu_at(context, gpu)->policy_tlbs, tlb);
    return tlb;
}

uint64_t umsim_walk(UmsimContext *context, UmsimProcessor gpu, uint64_t address, uint64_t ready_ps)
{
    return translation_walk(gpu_at(context, gpu), address, ready_ps);
}
