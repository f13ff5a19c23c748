#include "capture/emulator/runtime/memory/host_memory.h"

static GMutex lock;
static GArray *regions;

/* Each line starts as "START-END rwxp". */
static GArray *read_mappings(void)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Region));
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/self/maps", &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (GStrv line = lines; *line && **line; line++) {
        char *rest = NULL;
        uint64_t start = g_ascii_strtoull(*line, &rest, 16),
                 end = g_ascii_strtoull(rest + 1, &rest, 16);
        Region region = {start,         end - start,
                         (char *)start, rest[2] == 'w' ? REGION_RECORDED : REGION_READ_ONLY,
                         true,          true};
        Region *last = found->len ? &g_array_index(found, Region, found->len - 1) : NULL;
        if (rest[1] == 'r' && last && last->start + last->bytes == start && last->use == region.use)
            last->bytes += region.bytes;
        else if (rest[1] == 'r')
            g_array_append_val(found, region);
    }
    return found;
}

bool host_memory_find(uint64_t address, Region *region)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    regions = regions ? regions : read_mappings();
    for (guint i = 0; i < regions->len; i++) {
        *region = g_array_index(regions, Region, i);
        if (address - region->start < region->bytes)
            return true;
    }
    return false;
}

void host_memory_forget(void)
{
    g_clear_pointer(&regions, g_array_unref);
}
