#include "sim/io/disk_cache.h"

#include "sim/units.h"

#include <dlfcn.h>
#include <glib/gstdio.h>
#include <link.h>
#include <unistd.h>

#define LARGEST_FOLDER_BYTES (2 * GIB)

/* Listing the folder is dear, so it is done about once for this many bytes that are put there. */
#define BYTES_BETWEEN_TRIMS (64 * MIB)

enum { NAME_LENGTH = 32, DISK_BLOCK_BYTES = 4096, PIECE_BYTES = 1 << 20 };

bool disk_cache_is_on(void)
{
    return g_strcmp0(g_getenv("UMSIM_CACHE"), "off") != 0;
}

/* When the program or library that holds this code was written. Another build may compute other
 * content for the same key. */
static void *find_build_stamp(void *stamp)
{
    Dl_info symbol;
    struct link_map *object = NULL;
    GStatBuf status = {0};
    dladdr1(stamp, &symbol, (void **)&object, RTLD_DL_LINKMAP);
    g_stat(object && *object->l_name ? object->l_name : "/proc/self/exe", &status);
    fingerprint_add_bytes(stamp, UMSIM_VERSION, sizeof UMSIM_VERSION);
    fingerprint_add_bytes(stamp, &status.st_mtim, sizeof status.st_mtim);
    return stamp;
}

static char *path_of(const char *folder, Fingerprint key)
{
    static Fingerprint stamp;
    static GOnce once = G_ONCE_INIT;
    fingerprint_add_bytes(&key, g_once(&once, find_build_stamp, &stamp), sizeof stamp);
    const char *root = g_getenv("UMSIM_CACHE");
    bool is_given = root && *root;
    return g_strdup_printf("%s%s/%s/%016" PRIx64 "%016" PRIx64,
                           is_given ? root : g_get_user_cache_dir(), is_given ? "" : "/umsim",
                           folder, key.halves[0], key.halves[1]);
}

/* A file ends with this. */
static Fingerprint seal_of(Fingerprint key, const Blob *content)
{
    for (size_t done = 0; done < content->bytes; done += PIECE_BYTES) {
        fingerprint_add_bytes(&key, content->data + done, MIN(PIECE_BYTES, content->bytes - done));
        blob_set_aside(content, done, PIECE_BYTES);
    }
    return key;
}

Blob disk_cache_get(const char *folder, Fingerprint key)
{
    g_autofree char *path = path_of(folder, key);
    Blob content = blob_load(path);
    if (content.bytes > sizeof key) {
        content.bytes -= sizeof key;
        Fingerprint seal = seal_of(key, &content);
        if (!memcmp(&seal, content.data + content.bytes, sizeof seal))
            return content;
    }
    blob_free(content);
    return (Blob){0};
}

typedef struct {
    char *path;
    int64_t used_s;
    uint64_t bytes;
} Entry;

static int compare_newest_first(const void *a, const void *b)
{
    int64_t a_s = ((const Entry *)a)->used_s, b_s = ((const Entry *)b)->used_s;
    return (a_s < b_s) - (a_s > b_s);
}

/* Only files that are named as ours count, since the user chooses the folder. */
static void trim(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf status;
        if (strspn(name, "0123456789abcdef") != NAME_LENGTH || g_stat(path, &status))
            continue;
        Entry entry = {g_steal_pointer(&path), MAX(status.st_atime, status.st_mtime),
                       (uint64_t)status.st_size + DISK_BLOCK_BYTES};
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_newest_first);
    uint64_t total_bytes = 0;
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        total_bytes += entry->bytes;
        if (total_bytes > LARGEST_FOLDER_BYTES)
            g_unlink(entry->path);
        g_free(entry->path);
    }
}

static bool write_all(int descriptor, const Blob *content)
{
    for (size_t done = 0; done < content->bytes;) {
        ssize_t written =
            write(descriptor, content->data + done, MIN(PIECE_BYTES, content->bytes - done));
        if (written <= 0)
            return false;
        blob_set_aside(content, done, (size_t)written);
        done += (size_t)written;
    }
    return true;
}

void disk_cache_put(const char *folder, Fingerprint key, const Blob *content)
{
    g_autofree char *path = path_of(folder, key), *parent = g_path_get_dirname(path);
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    bool is_too_large = content->bytes > LARGEST_FOLDER_BYTES / 2;
    int descriptor = is_too_large || g_mkdir_with_parents(parent, 0700) ? -1 : g_mkstemp(draft);
    if (descriptor < 0)
        return;
    Fingerprint seal = seal_of(key, content);
    bool is_whole =
        write_all(descriptor, content) && write(descriptor, &seal, sizeof seal) == sizeof seal;
    if (close(descriptor) || !is_whole || g_rename(draft, path))
        g_unlink(draft);
    if (seal.halves[0] % BYTES_BETWEEN_TRIMS < content->bytes + DISK_BLOCK_BYTES)
        trim(parent);
}
