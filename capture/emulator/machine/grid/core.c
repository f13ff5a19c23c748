#include "capture/emulator/machine/grid/core.h"

#include "capture/emulator/machine/memory/shapes.h"
#include "capture/emulator/machine/trace/outbox.h"

/* grid.sync() keeps a size and a counter there. */
enum { WORKSPACE_BYTES = 8 };

static uint64_t value_of(const KernelLaunch *launch, const ConstantRow *constant)
{
    uint64_t value = 0;
    switch (constant->kind) {
    case CONSTANT_VARIABLE:
        return launch->host.address_of(launch->host.user, constant->variable) + constant->value;
    case CONSTANT_PARAMETER:
        memcpy(&value, (const char *)launch->parameters + constant->value, constant->bytes);
        return value;
    case CONSTANT_BLOCK:
        return launch->block[constant->value];
    case CONSTANT_GRID:
        return launch->grid[constant->value];
    case CONSTANT_DYNAMIC_SHARED_BYTES:
        return launch->dynamic_shared_bytes + constant->value;
    case CONSTANT_SMS:
        return launch->sms;
    case CONSTANT_LAUNCH:
        return launch->number;
    case CONSTANT_WORKSPACE_HIGH:
        return launch->is_cooperative ? GRID_WORKSPACE >> 32 : 0;
    default:
        return constant->value;
    }
}

static const char *make_constants(const KernelLaunch *launch)
{
    const KernelCode *code = launch->code;
    char *end = (char *)g_aligned_alloc(1, code->constant_bytes + 1, 64) + code->constant_bytes;
    for (guint i = 0; i < code->constants->len; i++) {
        const ConstantRow *constant = &g_array_index(code->constants, ConstantRow, i);
        const Row *operands = constant->operands;
        if (constant->kind == CONSTANT_COMPUTED)
            lane_operations[constant->value].run(end + constant->row, end + operands[0],
                                                 end + operands[1], end + operands[2]);
        else
            row_fill(end + constant->row, constant->bytes == sizeof(uint64_t),
                     value_of(launch, constant));
    }
    return end;
}

Setting *setting_new(const KernelLaunch *launch)
{
    const KernelCode *code = launch->code;
    const uint32_t *block = launch->block;
    Setting *setting = g_new0(Setting, 1);
    setting->launch = *launch;
    setting->constants = make_constants(launch);
    setting->ctas = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    setting->threads = block[0] * block[1] * block[2];
    setting->warps = (uint32_t)divide_up(setting->threads, WARP_LANES);
    setting->shared_bytes = code->shared_bytes + launch->dynamic_shared_bytes;
    setting->cycle_ps = (uint32_t)MAX(1, (PS_PER_MS + launch->clock_khz / 2) / launch->clock_khz);
    uint64_t resident_ctas = MIN(launch->ctas_per_sm, divide_up(setting->ctas, launch->sms));
    setting->warps_per_scheduler_16ths =
        (uint32_t)(resident_ctas * setting->warps * 16 / SCHEDULERS_PER_SM);
    setting->parameters = (Region){PARAMETER_WINDOW,
                                   code->parameter_bytes,
                                   g_memdup2(launch->parameters, code->parameter_bytes),
                                   REGION_READ_ONLY,
                                   false,
                                   false};
    setting->workspace =
        (Region){GRID_WORKSPACE,        WORKSPACE_BYTES, g_malloc0(WORKSPACE_BYTES),
                 REGION_GRID_WORKSPACE, false,           false};
    for (uint32_t thread = 0; thread < setting->threads; thread++) {
        setting->thread_indices[0][thread] = thread % block[0];
        setting->thread_indices[1][thread] = thread / block[0] % block[1];
        setting->thread_indices[2][thread] = thread / block[0] / block[1];
    }
    return setting;
}

void setting_free(Setting *setting)
{
    g_aligned_free((void *)((uintptr_t)setting->constants - setting->launch.code->constant_bytes));
    g_free(setting->parameters.memory);
    g_free(setting->workspace.memory);
    g_free(setting);
}

Core *core_new(const Setting *setting, GHashTable *written_starts)
{
    const KernelCode *code = setting->launch.code;
    Core core = {.setting = setting,
                 .shapes = shape_table_new(),
                 .sites = g_new0(Site, code->sites + 1),
                 .frames = g_ptr_array_new_with_free_func(g_aligned_free),
                 .free_frames = g_new0(Frame *, code->functions->len),
                 .outbox = outbox_new(&setting->launch.host),
                 .written_starts = written_starts};
    return memcpy(g_aligned_alloc(1, sizeof core, _Alignof(Core)), &core, sizeof core);
}

void core_free(Core *core)
{
    g_clear_error(&core->error);
    outbox_free(core->outbox);
    g_free(core->free_frames);
    g_ptr_array_unref(core->frames);
    g_free(core->sites);
    shape_table_free(core->shapes);
    g_aligned_free(core);
}

void core_forget_regions(Core *core)
{
    memset(core->sites, 0, core->setting->launch.code->sites * sizeof *core->sites);
}
