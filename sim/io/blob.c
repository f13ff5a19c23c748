#include "sim/io/blob.h"

#include "sim/io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel also maps about this much around each page that is read. */
enum { LARGEST_HEAP_BLOB_BYTES = 64 * 1024 };

static Blob map_file(int descriptor, size_t bytes)
{
    void *mapping = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    return mapping == MAP_FAILED ? (Blob){0} : (Blob){mapping, bytes, mapping, bytes};
}

static Blob read_file(int descriptor, size_t bytes)
{
    char *content = g_malloc(bytes);
    if (read(descriptor, content, bytes) == (ssize_t)bytes)
        return (Blob){content, bytes, content, 0};
    g_free(content);
    return (Blob){0};
}

Blob blob_load(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (Blob){0};
    struct stat status;
    size_t bytes = fstat(descriptor, &status) ? 0 : (size_t)status.st_size;
    Blob blob = (bytes > LARGEST_HEAP_BLOB_BYTES ? map_file : read_file)(descriptor, bytes);
    close(descriptor);
    return blob;
}

void blob_free(Blob blob)
{
    if (blob.mapped_bytes)
        munmap(blob.storage, blob.mapped_bytes);
    else
        g_free(blob.storage);
}

void blob_set_aside(const Blob *blob, size_t offset, size_t bytes)
{
    size_t start = offset - MIN(offset, LARGEST_HEAP_BLOB_BYTES + offset % LARGEST_HEAP_BLOB_BYTES);
    size_t end = MIN(offset + bytes + LARGEST_HEAP_BLOB_BYTES, blob->mapped_bytes);
    if (start < end)
        madvise((char *)blob->storage + start, end - start, MADV_DONTNEED);
}

static void write_to_file(BlobWriter *writer, const void *data, size_t bytes)
{
    if (!writer->failure && bytes && fwrite(data, 1, bytes, writer->file) != bytes)
        writer->failure = errno;
}

static void move_to_file(BlobWriter *writer)
{
    writer->file = scratch_file_open(NULL);
    writer->failure = writer->file ? 0 : errno ? errno : EIO;
    write_to_file(writer, writer->small->str, writer->small->len);
}

void blob_writer_append(BlobWriter *writer, const void *data, size_t bytes)
{
    if (!writer->small)
        writer->small = g_string_new(NULL);
    writer->bytes += bytes;
    if (writer->bytes > LARGEST_HEAP_BLOB_BYTES && !writer->file && !writer->failure)
        move_to_file(writer);
    if (writer->bytes > LARGEST_HEAP_BLOB_BYTES)
        write_to_file(writer, data, bytes);
    else if (bytes)
        g_string_append_len(writer->small, data, (gssize)bytes);
}

Blob blob_writer_finish(BlobWriter *writer, GError **error)
{
    Blob blob = {0};
    if (writer->bytes <= LARGEST_HEAP_BLOB_BYTES) {
        void *content = writer->small ? g_memdup2(writer->small->str, writer->bytes) : NULL;
        blob = (Blob){content, writer->bytes, content, 0};
    } else if (!writer->failure && !fflush(writer->file)) {
        blob = map_file(fileno(writer->file), writer->bytes);
    }
    if (!blob.data && writer->bytes)
        fail_run(error, "cannot write a temporary file in %s: %s; TMPDIR chooses another folder",
                 g_get_tmp_dir(), g_strerror(writer->failure ? writer->failure : errno));
    if (writer->file)
        fclose(writer->file);
    if (writer->small)
        g_string_free(writer->small, TRUE);
    *writer = (BlobWriter){0};
    return blob;
}
