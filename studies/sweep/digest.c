#include "studies/sweep/digest.h"

#include "sim/units.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define LEAST_REMEMBERED_BYTES (64 * MIB)

/* A file changed within one tick of its file system's clock would look untouched. */
enum { SETTLED_S = 2, BUFFER_BYTES = 1 << 16 };

static Digest digest_of(GChecksum *checksum)
{
    Digest digest;
    g_strlcpy(digest.text, g_checksum_get_string(checksum), sizeof digest.text);
    return digest;
}

Digest digest_texts(const char *const *texts)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (; *texts; texts++)
        g_checksum_update(checksum, (const guchar *)*texts, (gssize)strlen(*texts) + 1);
    return digest_of(checksum);
}

static bool read_digest(const char *path, Digest *digest, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree guchar *buffer = g_malloc(BUFFER_BYTES);
    FILE *stream = fopen(path, "rbe");
    for (size_t size; stream && (size = fread(buffer, 1, BUFFER_BYTES, stream));)
        g_checksum_update(checksum, buffer, (gssize)size);
    bool whole = (stream && !ferror(stream)) ||
                 fail_input(error, "%s: cannot read: %s", path, g_strerror(errno));
    if (stream)
        fclose(stream);
    *digest = digest_of(checksum);
    return whole;
}

static char *memo_path(const char *folder, const char *path, const struct stat *status)
{
    if (!folder || (uint64_t)status->st_size < LEAST_REMEMBERED_BYTES ||
        time(NULL) - status->st_ctime < SETTLED_S)
        return NULL;
    g_autofree char *state =
        g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)status->st_ino, (intmax_t)status->st_size,
                        (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
    return g_strdup_printf("%s/%s.digest", folder, DIGEST(path, state).text);
}

bool digest_add_file(Digest *digest, const char *path, const char *memo_folder, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_input(error, "%s: cannot read: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail_input(error, "%s: a sweep reads its inputs again, so this must be a plain file",
                          path);
    g_autofree char *memo = memo_path(memo_folder, path, &status), *remembered = NULL;
    size_t length = 0;
    Digest content;
    if (memo && g_file_get_contents(memo, &remembered, &length, NULL) && length == DIGEST_LENGTH)
        g_strlcpy(content.text, remembered, sizeof content.text);
    else if (!read_digest(path, &content, error))
        return false;
    else if (memo && g_mkdir_with_parents(memo_folder, 0777) == 0)
        g_file_set_contents(memo, content.text, DIGEST_LENGTH, NULL);
    *digest = DIGEST(digest->text, content.text);
    return true;
}
