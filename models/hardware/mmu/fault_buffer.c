#include "models/hardware/mmu/fault_buffer.h"

FaultBuffer fault_buffer_new(uint64_t capacity, uint64_t gap_ps)
{
    uint64_t mask = mask_for(capacity);
    return (FaultBuffer){.capacity = capacity,
                         .gap_ps = gap_ps,
                         .bursts = g_new(FaultBurst, mask + 1),
                         .burst_mask = mask};
}

void fault_buffer_clear(FaultBuffer *buffer)
{
    g_free(buffer->bursts);
}

static uint64_t end_of_burst(const FaultBuffer *buffer, uint64_t number)
{
    return number + 1 == buffer->end_burst ? buffer->put
                                           : fault_buffer_burst(buffer, number + 1)->position;
}

uint64_t fault_buffer_end_of_repeats(const FaultBuffer *buffer)
{
    return end_of_burst(buffer, buffer->first_burst);
}

void fault_buffer_skip_to(FaultBuffer *buffer, uint64_t position)
{
    buffer->get = position;
    /* An empty ring starts again at its front, which is still in the simulating core's cache. */
    if (fault_buffer_is_empty(buffer))
        buffer->first_burst = buffer->end_burst = 0;
    while (buffer->first_burst != buffer->end_burst &&
           end_of_burst(buffer, buffer->first_burst) <= position)
        buffer->first_burst++;
}

/* The number of the first burst of which nothing has arrived by then. */
static uint64_t first_late_burst(const FaultBuffer *buffer, uint64_t time_ps)
{
    uint64_t low = buffer->first_burst, high = buffer->end_burst;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (fault_buffer_burst(buffer, middle)->first.arrival_ps <= time_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t fault_buffer_put_at(const FaultBuffer *buffer, uint64_t time_ps)
{
    uint64_t late = first_late_burst(buffer, time_ps);
    if (late == buffer->first_burst)
        return buffer->get;
    const FaultBurst *burst = fault_buffer_burst(buffer, late - 1);
    uint64_t end = end_of_burst(buffer, late - 1);
    if (buffer->gap_ps)
        end = MIN(end, burst->position + 1 + (time_ps - burst->first.arrival_ps) / buffer->gap_ps);
    return MAX(end, buffer->get);
}

bool fault_buffer_withdraw(FaultBuffer *buffer, uint64_t time_ps)
{
    uint64_t written = buffer->put;
    buffer->put = fault_buffer_put_at(buffer, time_ps);
    buffer->end_burst =
        fault_buffer_is_empty(buffer) ? buffer->first_burst : first_late_burst(buffer, time_ps);
    buffer->last_arrival_ps = time_ps;
    return buffer->put != written;
}
