#include "tests/support/grids.h"

#include <glib.h>
#include <inttypes.h>

enum { BASE = 0x40000000 };

static void add_cta(GString *text, const GridShape *shape, unsigned cta, uint64_t address)
{
    g_string_append_printf(text, "cta %u\nwarp 0\n%s", cta,
                           cta < shape->slow_ctas ? "compute 20000\n" : "");
    for (unsigned round = 0; round < MAX(1, shape->rounds); round++)
        for (const char *op = shape->ops ? shape->ops : "r"; *op; op++) {
            g_string_append_printf(text, "%c 0 %" PRIu64 ":", *op, address);
            if (shape->piece_stride)
                g_string_append_printf(text, "4:%" PRIu64 ":%" PRIu64 "\nwait\n",
                                       shape->bytes / shape->piece_stride, shape->piece_stride);
            else
                g_string_append_printf(text, "%" PRIu64 "\nwait\n", shape->bytes);
        }
}

char *grid_trace_text(const GridShape *shape)
{
    unsigned columns = MAX(1, shape->columns), rows = MAX(1, shape->rows);
    uint64_t bytes = MAX(shape->array_bytes,
                         (columns - 1) * shape->x_step + (rows - 1) * shape->y_step + shape->bytes);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "umtrace 1\nalloc %d %" PRIu64 "\n%s %d %" PRIu64 "\n", BASE, bytes,
                    shape->starts_on_gpu0 ? "fill" : "host w", BASE, bytes);
    for (unsigned launch = 0; launch < MAX(1, shape->launches); launch++) {
        g_string_append_printf(text, "kernel k grid=%u,%u,1 block=32,1,1\n", columns, rows);
        for (unsigned cta = 0; cta < columns * rows; cta++)
            add_cta(text, shape, cta,
                    BASE + (cta % columns * shape->x_step + cta / columns * shape->y_step +
                            launch * shape->drift) %
                               bytes);
    }
    return g_string_free(text, FALSE);
}
