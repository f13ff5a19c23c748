#include "models/hardware/memory/striped_path.h"

#include "models/hardware/memory/local_path.h"
#include "models/hardware/memory/remote_path.h"

static UmsimProcessor stripe_home(const Gpu *gpu, uint64_t line)
{
    return UMSIM_GPU(line % gpu->spec->gpu_count);
}

static LineTiming access_own_stripe(const RemoteAccess *access, uint64_t line, unsigned sectors)
{
    GpuMemory *memory = &access->gpu->memory;
    MemoryWork work = {0};
    use_local_line(access->l1, memory, access->kind, access->paced, line, sectors, &work);
    return time_local_work(memory, access->kind, access->paced, &work, access->ready_ps);
}

LineTiming access_striped(const RemoteAccess *access, Locality *locality)
{
    bool is_local = access->address % LINE_BYTES + access->bytes <= LINE_BYTES &&
                    stripe_home(access->gpu, access->address / LINE_BYTES) == access->gpu->id;
    *locality = is_local ? LOCALITY_LOCAL : LOCALITY_PEER;
    LineTiming latest = {0};
    FOR_EACH_LINE (at, access->kind, access->address, access->bytes) {
        UmsimProcessor home = stripe_home(access->gpu, at.line);
        latest = later_of(latest, home == access->gpu->id
                                      ? access_own_stripe(access, at.line, at.sectors)
                                      : access_remote_line(access, home, at.line, at.sectors));
    }
    return latest;
}
