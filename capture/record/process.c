#include "capture/record/process.h"

#include "capture/record/allocations.h"
#include "capture/record/bodies.h"
#include "capture/record/ordering.h"
#include "capture/record/touches.h"
#include "capture/record/transfers.h"
#include "traces/format/binary.h"

#include <string.h>

/* Quicker than that of `trace convert`, since a GPU is waiting. */
enum { COMPRESSION_LEVEL = 3 };
enum { LONGEST_LABEL = 20 };

static void kernel_free(void *kernel)
{
    g_free(((RecordedKernel *)kernel)->signature);
    g_free(kernel);
}

Recording *recording_new(const char *path, const char *rank, const CaptureRequest *request,
                         GError **error)
{
    OutputFile *file = output_file_open(path, error);
    if (!file)
        return NULL;
    /* So that a write that fails is the last, and can be taken back. */
    setvbuf(file->stream, NULL, _IONBF, 0);
    RecordWriter *records = record_writer_new(file->stream, path, COMPRESSION_LEVEL);
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){
        .rank = g_strdup(rank),
        .path = g_strdup(path),
        .request = request,
        .file = file,
        .records = records,
        .trace = trace_new(path, "umt"),
        .whole_bytes = sizeof(BinaryMarker),
        .allocations = g_ptr_array_new_with_free_func(recorded_allocation_free),
        .kernels = g_ptr_array_new_with_free_func(kernel_free),
        .live = g_tree_new(address_ranges_compare),
        .split_pools = g_ptr_array_new(),
        .strays = allocation_finder_new(),
        .occurrences = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .batches = g_hash_table_new_full(NULL, NULL, NULL, batch_free),
        .polls = polls_new(),
        .ordering = ordering_new(),
    };
    if (binary_trace_begin(records, error))
        return recording;
    recording_free(recording);
    return NULL;
}

void recording_free(Recording *recording)
{
    g_free(recording->polls);
    ordering_free(recording->ordering);
    g_hash_table_unref(recording->batches);
    g_hash_table_unref(recording->occurrences);
    allocation_finder_free(recording->strays);
    g_ptr_array_unref(recording->split_pools);
    g_tree_unref(recording->live);
    g_ptr_array_unref(recording->kernels);
    g_ptr_array_unref(recording->allocations);
    g_clear_error(&recording->failure);
    trace_free(recording->trace);
    g_clear_pointer(&recording->spare_packer, body_packer_free);
    record_writer_free(recording->records);
    output_file_close(recording->file);
    g_free(recording->path);
    g_free(recording->rank);
    g_free(recording);
}

static void rename_allocation(Recording *recording, Received received)
{
    RecordedAllocation *allocation = allocation_at(recording, received.message->range.address);
    if (allocation && !allocation->given_name)
        allocation->given_name = g_strdup(received.payload);
}

static void show_progress(const CaptureRequest *request, Received received)
{
    const Message *message = received.message;
    g_autofree char *label =
        g_strdup_printf("launch %" PRIu64 ", %.*s", message->progress.launch,
                        (int)MIN(strcspn(received.payload, "(<"), LONGEST_LABEL), received.payload);
    if (request->show_progress)
        request->show_progress(*received.payload ? label : NULL,
                               (double)message->progress.ended_ctas /
                                   (double)MAX(message->progress.ctas, 1));
}

bool recording_hear(void *data, Received received)
{
    Recording *recording = data;
    const Message *message = received.message;
    GError **failure = &recording->failure;
    switch (message->kind) {
    case MESSAGE_GOODBYE:
        recording->said_goodbye = true;
        break;
    case MESSAGE_WARNING:
        recording_warn(recording, received.payload);
        break;
    case MESSAGE_FAILURE:
        return fail_run(failure, "%s", received.payload);
    case MESSAGE_ALLOCATE:
        allocations_add(recording, received);
        break;
    case MESSAGE_FREE:
        allocations_free(recording, (AddressRange){message->range.address, message->range.bytes});
        break;
    case MESSAGE_NAME:
        rename_allocation(recording, received);
        break;
    case MESSAGE_LAUNCH:
        bodies_add_launch(recording, received);
        break;
    case MESSAGE_INSTRUCTIONS:
        return bodies_add_instructions(recording, received, failure);
    case MESSAGE_LAUNCH_END:
        return bodies_end_launch(recording, message, failure);
    case MESSAGE_OPS:
        return bodies_add_ops(recording, received, failure);
    case MESSAGE_TOUCHES:
        touches_add(recording, received);
        break;
    case MESSAGE_PROGRESS:
        show_progress(recording->request, received);
        break;
    case MESSAGE_COPY:
    case MESSAGE_FILL:
        transfers_add_rows(recording, message);
        break;
    case MESSAGE_ADVISE:
    case MESSAGE_PREFETCH:
    case MESSAGE_DISCARD:
        transfers_add_hint(recording, message);
        break;
    default:
        ordering_hear(recording, message);
    }
    return !*failure;
}
