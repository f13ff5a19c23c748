#include "models/replay/grid_slots.h"

void grid_slots_clear(GridSlots *slots)
{
    for (int gpu = 0; gpu < MOST_PROCESSORS; gpu++)
        g_queue_clear(&slots->waiting[gpu]);
}

bool grid_slots_take(GridSlots *slots, UmsimProcessors gpus, Event *retry)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus)
        if (slots->taken[gpu] == slots->per_gpu) {
            g_queue_push_tail(&slots->waiting[gpu], retry);
            return false;
        }
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus)
        slots->taken[gpu]++;
    return true;
}

void grid_slots_return(GridSlots *slots, UmsimProcessors gpus, uint64_t time_ps)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus)
        slots->taken[gpu]--;
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus)
        while (slots->taken[gpu] < slots->per_gpu && slots->waiting[gpu].length) {
            Event *retry = g_queue_pop_head(&slots->waiting[gpu]);
            retry->time_ps = time_ps;
            retry->run(retry);
        }
}
