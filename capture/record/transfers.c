#include "capture/record/transfers.h"

#include "capture/record/allocations.h"
#include "capture/record/ordering.h"

/* Rows closer than this lie in the same pages as one range would. */
enum { PAGE_BYTES = 4096 };
/* CUmem_advise counts from 1, with each advice followed by its undoing. */
enum { FIRST_ADVICE = 1, LAST_ADVICE = 6 };

static bool is_on_gpu(const Recording *recording, uint64_t address)
{
    RecordedAllocation *allocation = allocation_at(recording, address);
    if (!allocation || allocation->item == NO_ITEM || allocation->kind == MEMORY_PINNED ||
        allocation->kind == MEMORY_SYSTEM)
        return false;
    return allocation->is_used = true;
}

static void add_row(Recording *recording, const Message *message, AddressRange target,
                    AddressRange source)
{
    bool to_gpu = is_on_gpu(recording, target.address);
    bool from_gpu = message->kind == MESSAGE_COPY && is_on_gpu(recording, source.address);
    if (!target.bytes || (!to_gpu && !from_gpu))
        return;
    TraceItem item = trace_item(message->kind == MESSAGE_FILL ? ITEM_FILL
                                : to_gpu && from_gpu          ? ITEM_COPY
                                                              : ITEM_HOST);
    if (item.kind == ITEM_HOST) {
        item.host = (HostAccess){to_gpu ? &target : &source, 1, 1, 0, to_gpu};
    } else {
        item.range = target;
        item.copy_source = source.address;
    }
    if (item.kind == ITEM_HOST && !message->copy.is_asynchronous)
        ordering_add_awaited(recording, item, message);
    else
        ordering_add(recording, item, message);
}

void transfers_add_rows(Recording *recording, const Message *message)
{
    Rows target = message->copy.target, source = message->copy.source;
    uint64_t rows = message->copy.rows, bytes = message->copy.row_bytes;
    bool to_gpu = is_on_gpu(recording, target.address);
    bool from_gpu = message->kind == MESSAGE_COPY && is_on_gpu(recording, source.address);
    uint64_t pitch = to_gpu ? target.pitch_bytes : source.pitch_bytes;
    if (pitch - bytes < PAGE_BYTES && (!to_gpu || !from_gpu || source.pitch_bytes == pitch)) {
        bytes += (rows - 1) * pitch;
        rows = 1;
    }
    for (uint64_t row = 0; (to_gpu || from_gpu) && row < rows && !recording->failure; row++)
        add_row(recording, message,
                (AddressRange){target.address + row * target.pitch_bytes, bytes},
                (AddressRange){source.address + row * source.pitch_bytes, bytes});
}

void transfers_add_hint(Recording *recording, const Message *message)
{
    static const AdviceKind kinds[] = {ADVICE_READ_MOSTLY, ADVICE_PREFERRED, ADVICE_ACCESSED_BY};
    uint32_t advice = message->hint.advice;
    TraceItem item = trace_item(message->kind == MESSAGE_ADVISE    ? ITEM_ADVISE
                                : message->kind == MESSAGE_DISCARD ? ITEM_DISCARD
                                                                   : ITEM_PREFETCH);
    item.range = (AddressRange){message->hint.address, message->hint.bytes};
    if (!item.range.bytes ||
        (item.kind == ITEM_ADVISE && (advice < FIRST_ADVICE || advice > LAST_ADVICE)))
        return;
    if (item.kind == ITEM_ADVISE) {
        item.advice.kind = kinds[(advice - FIRST_ADVICE) / 2];
        item.advice.unset = (advice - FIRST_ADVICE) % 2;
    }
    /* CUDA ignores the place of these. */
    if (item.kind == ITEM_PREFETCH || item.advice.kind == ADVICE_ACCESSED_BY ||
        (item.advice.kind == ADVICE_PREFERRED && !item.advice.unset))
        item.place = MAX(message->hint.place, PLACE_CPU);
    if (item.kind == ITEM_ADVISE)
        recording_add(recording, &item);
    else
        ordering_add(recording, item, message);
}
