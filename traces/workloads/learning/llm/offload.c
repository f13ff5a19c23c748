#include "traces/workloads/learning/llm/offload.h"

enum { COPY_STREAM = 1 };

static bool is_copied(const Deployment *deployment, uint64_t layer)
{
    return deployment->memory.buffers && !is_device_layer(deployment, layer);
}

typedef struct {
    Queue compute, copies;
    uint64_t address, event;
} Buffer;

static Buffer buffer_of_turn(const Layout *layout, uint64_t stage, uint64_t rank, uint64_t turn)
{
    const Deployment *deployment = &layout->deployment;
    uint64_t count = deployment->memory.buffers, worker = stage * deployment->ranks + rank;
    int gpu = gpu_of(deployment, stage, rank);
    return (Buffer){{gpu, 0},
                    {gpu, COPY_STREAM},
                    layout->gpus[worker].buffers + turn % count * layout->layer.bytes,
                    worker * count + turn % count};
}

static void copy_next_layer(Offloader *offloader, uint64_t stage)
{
    const Layout *layout = offloader->layout;
    const Deployment *deployment = &layout->deployment;
    uint64_t first = first_layer_of(deployment, stage);
    uint64_t count = first_layer_of(deployment, stage + 1) - first, layer = 0, tried = 0;
    do {
        if (tried++ == count)
            return;
        layer = first + offloader->stages[stage].next_layer++ % count;
    } while (!is_copied(deployment, layer));
    uint64_t turn = offloader->stages[stage].copies++;
    for (uint64_t rank = 0; rank < deployment->ranks; rank++) {
        Buffer buffer = buffer_of_turn(layout, stage, rank, turn);
        TraceItem copy = trace_item(ITEM_COPY);
        copy.range = (AddressRange){buffer.address, layout->layer.bytes};
        copy.copy_source = layout->weights[layer * deployment->ranks + rank];
        if (turn >= deployment->memory.buffers) {
            program_record(offloader->program, buffer.compute, "emptied", buffer.event);
            program_await(offloader->program, buffer.copies, "emptied", buffer.event);
        }
        program_enqueue(offloader->program, buffer.copies, copy);
        program_record(offloader->program, buffer.copies, "filled", buffer.event);
    }
}

Offloader offloader_start(Program *program, const Layout *layout)
{
    Offloader offloader = {.program = program, .layout = layout};
    for (uint64_t stage = 0; stage < layout->deployment.stages; stage++)
        for (uint64_t i = 0; i < layout->deployment.memory.buffers; i++)
            copy_next_layer(&offloader, stage);
    return offloader;
}

void offloader_await_layer(const Offloader *offloader, uint64_t stage, uint64_t layer)
{
    const Deployment *deployment = &offloader->layout->deployment;
    for (uint64_t rank = 0; is_copied(deployment, layer) && rank < deployment->ranks; rank++) {
        Buffer buffer =
            buffer_of_turn(offloader->layout, stage, rank, offloader->stages[stage].uses);
        program_await(offloader->program, buffer.compute, "filled", buffer.event);
    }
}

void offloader_release_layer(Offloader *offloader, uint64_t stage, uint64_t layer)
{
    if (!is_copied(&offloader->layout->deployment, layer))
        return;
    offloader->stages[stage].uses++;
    copy_next_layer(offloader, stage);
}

uint64_t offloader_weights(const Offloader *offloader, uint64_t stage, uint64_t rank,
                           uint64_t layer)
{
    const Layout *layout = offloader->layout;
    return is_copied(&layout->deployment, layer)
               ? buffer_of_turn(layout, stage, rank, offloader->stages[stage].uses).address
               : layout->weights[layer * layout->deployment.ranks + rank];
}
