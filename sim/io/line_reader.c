#include "sim/io/line_reader.h"

#include "sim/io/claimed_outputs.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { READ_BLOCK_BYTES = 1 << 16, BUFFER_BYTES = LINE_LIMIT_BYTES + READ_BLOCK_BYTES };

struct LineReader {
    char *name;
    struct archive *archive; /* null once everything is in the buffer */
    int descriptor;
    uint64_t line;
    char *buffer;
    size_t start, end;
};

static LineReader *reader_new(const char *name, size_t buffer_bytes)
{
    LineReader *reader = g_new0(LineReader, 1);
    reader->name = g_strdup(name);
    reader->descriptor = -1;
    reader->buffer = g_malloc(buffer_bytes + 1);
    reader->buffer[0] = '\0';
    return reader;
}

static bool fail_reading(const LineReader *reader, GError **error)
{
    const char *cause = archive_error_string(reader->archive);
    sim_error_set(error, SIM_ERROR_INPUT, "cannot read: %s",
                  cause ? cause : "the data is cut short");
    return fail_at(error, reader->name, reader->line ? reader->line + 1 : 0);
}

LineReader *line_reader_open(const char *path, GError **error)
{
    bool standard_input = !strcmp(path, "-");
    if (!standard_input && !input_check_unclaimed(path, error))
        return NULL;
    g_autoptr(LineReader) reader = reader_new(standard_input ? "<stdin>" : path, BUFFER_BYTES);
    reader->descriptor = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (reader->descriptor < 0 || (!standard_input && g_file_test(path, G_FILE_TEST_IS_DIR))) {
        fail_input(error, "%s: %s", path, g_strerror(reader->descriptor < 0 ? errno : EISDIR));
        return NULL;
    }
    reader->archive = archive_read_new();
    archive_read_support_filter_all(reader->archive);
    archive_read_support_format_raw(reader->archive);
    archive_read_support_format_empty(reader->archive);
    struct archive_entry *entry = NULL;
    int status = archive_read_open_fd(reader->archive, reader->descriptor, READ_BLOCK_BYTES);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(reader->archive, &entry);
    if (status == ARCHIVE_EOF) {
        archive_read_free(g_steal_pointer(&reader->archive));
    } else if (status != ARCHIVE_OK) {
        fail_reading(reader, error);
        return NULL;
    }
    return g_steal_pointer(&reader);
}

LineReader *line_reader_open_memory(const char *name, const void *bytes, size_t size)
{
    LineReader *reader = reader_new(name, size);
    memcpy(reader->buffer, bytes, size);
    reader->buffer[size] = '\0';
    reader->end = size;
    return reader;
}

void line_reader_close(LineReader *reader)
{
    if (reader->archive)
        archive_read_free(reader->archive);
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    g_free(reader->buffer);
    g_free(reader->name);
    g_free(reader);
}

static bool refill(LineReader *reader, GError **error)
{
    reader->end -= reader->start;
    memmove(reader->buffer, reader->buffer + reader->start, reader->end);
    reader->start = 0;
    la_ssize_t got = archive_read_data(reader->archive, reader->buffer + reader->end,
                                       MIN(READ_BLOCK_BYTES, BUFFER_BYTES - reader->end));
    reader->end += (size_t)MAX(got, 0);
    reader->buffer[reader->end] = '\0';
    if (got < 0)
        return fail_reading(reader, error);
    if (got == 0)
        archive_read_free(g_steal_pointer(&reader->archive));
    return true;
}

const char *line_reader_peek(LineReader *reader, size_t *size, GError **error)
{
    while (reader->archive && reader->end - reader->start < LINE_LIMIT_BYTES)
        if (!refill(reader, error))
            return NULL;
    *size = reader->end - reader->start;
    return reader->buffer + reader->start;
}

static char *refuse_line(LineReader *reader, GError **error, const char *cause)
{
    fail_input(error, "%s", cause);
    fail_at(error, reader->name, reader->line + 1);
    return NULL;
}

char *line_reader_next(LineReader *reader, GError **error)
{
    for (;;) {
        char *line = reader->buffer + reader->start;
        size_t length = strcspn(line, "\r\n");
        size_t left = reader->end - reader->start - length;
        if (length > LINE_LIMIT_BYTES)
            return refuse_line(reader, error, "the line is longer than the limit of 1 MiB");
        if (left && !line[length])
            return refuse_line(reader, error,
                               "found a NUL byte: this is binary or UTF-16; save text as UTF-8");
        /* With fewer than two bytes left, the ending may be the first half of a CRLF. */
        if (left < 2 && reader->archive) {
            if (!refill(reader, error))
                return NULL;
            continue;
        }
        if (!left && !length)
            return NULL;
        reader->start += length + (left > 0) + (line[length] == '\r' && line[length + 1] == '\n');
        line[length] = '\0';
        reader->line++;
        return line[0] == '\xef' && g_str_has_prefix(line, "\xef\xbb\xbf") ? line + 3 : line;
    }
}

const char *line_reader_name(const LineReader *reader)
{
    return reader->name;
}

uint64_t line_reader_line(const LineReader *reader)
{
    return reader->line;
}
