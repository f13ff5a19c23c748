#include "sim/io/line_reader.h"

#include "sim/io/claimed_outputs.h"
#include "sim/io/libarchive.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { READ_BLOCK_BYTES = 1 << 16, TAR_MAGIC_OFFSET = 257 };

struct LineReader {
    char *name;
    const Libarchive *library;
    struct archive *archive; /* null once everything is in the buffer */
    int descriptor;
    uint64_t line;
    bool line_is_unended;
    char *buffer;
    size_t start, end, buffer_bytes, limit_bytes;
};

static LineReader *reader_new(const char *name, size_t buffer_bytes)
{
    LineReader *reader = g_new0(LineReader, 1);
    reader->name = g_strdup(name);
    reader->descriptor = -1;
    reader->limit_bytes = LINE_LIMIT_BYTES;
    reader->buffer_bytes = buffer_bytes;
    reader->buffer = g_malloc(buffer_bytes + 1);
    reader->buffer[0] = '\0';
    return reader;
}

static bool fail_reading(const LineReader *reader, GError **error)
{
    const char *cause = reader->library->error_string(reader->archive);
    sim_error_set(error, SIM_ERROR_INPUT, "cannot read: %s",
                  cause ? cause : "the data is cut short");
    return fail_at(error, reader->name, reader->line ? reader->line + 1 : 0);
}

/* With `unpack`, the entries are those of a tar or zip archive. Any other file is one entry. */
static LineReader *open_entries(const char *path, bool unpack, GError **error)
{
    bool standard_input = !strcmp(path, "-");
    if (!standard_input && !input_check_unclaimed(path, error))
        return NULL;
    g_autoptr(LineReader) reader =
        reader_new(standard_input ? "<stdin>" : path, LINE_LIMIT_BYTES + READ_BLOCK_BYTES);
    reader->descriptor = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (reader->descriptor < 0 || (!standard_input && g_file_test(path, G_FILE_TEST_IS_DIR))) {
        fail_input(error, "%s: %s", path, g_strerror(reader->descriptor < 0 ? errno : EISDIR));
        return NULL;
    }
    if (!(reader->library = libarchive_load(error)))
        return NULL;
    reader->archive = reader->library->read_new();
    reader->library->read_support_filter_all(reader->archive);
    reader->library->read_support_format_raw(reader->archive);
    reader->library->read_support_format_empty(reader->archive);
    if (unpack) {
        reader->library->read_support_format_tar(reader->archive);
        reader->library->read_support_format_zip(reader->archive);
    }
    if (reader->library->read_open_fd(reader->archive, reader->descriptor, READ_BLOCK_BYTES) ==
        ARCHIVE_OK)
        return g_steal_pointer(&reader);
    fail_reading(reader, error);
    return NULL;
}

/* Moves to the next plain file. Its name is null after the last. */
static bool next_entry(LineReader *reader, const char **name, GError **error)
{
    for (struct archive_entry *entry = NULL;;) {
        int status = reader->library->read_next_header(reader->archive, &entry);
        *name = NULL;
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_reading(reader, error);
        *name = reader->library->entry_pathname(entry);
        if (*name && reader->library->entry_filetype(entry) == AE_IFREG)
            return true;
    }
}

LineReader *line_reader_open_member(const char *path, const char *member, GError **error)
{
    g_autoptr(LineReader) reader = open_entries(path, member != NULL, error);
    const char *name = NULL;
    do {
        if (!reader || !next_entry(reader, &name, error))
            return NULL;
    } while (member && name && strcmp(name, member) != 0);
    if (!name)
        reader->library->read_free(g_steal_pointer(&reader->archive));
    if (member) {
        g_free(reader->name);
        reader->name = g_strdup_printf("%s(%s)", path, member);
    }
    return g_steal_pointer(&reader);
}

LineReader *line_reader_open(const char *path, GError **error)
{
    return line_reader_open_member(path, NULL, error);
}

GStrv archive_list_files(const char *path, GError **error)
{
    g_autoptr(LineReader) reader =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open_entries(path, true, error) : NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *name = NULL; reader && next_entry(reader, &name, error);) {
        int format = reader->library->format(reader->archive);
        if (format == ARCHIVE_FORMAT_RAW || format == ARCHIVE_FORMAT_EMPTY)
            break;
        if (!name)
            return g_strv_builder_end(names);
        g_strv_builder_add(names, name);
    }
    return NULL;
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
        reader->library->read_free(reader->archive);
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
    if (reader->end + READ_BLOCK_BYTES > reader->buffer_bytes) {
        reader->buffer_bytes *= 2;
        reader->buffer = g_realloc(reader->buffer, reader->buffer_bytes + 1);
    }
    la_ssize_t got =
        reader->library->read_data(reader->archive, reader->buffer + reader->end, READ_BLOCK_BYTES);
    reader->end += (size_t)MAX(got, 0);
    reader->buffer[reader->end] = '\0';
    if (got < 0)
        return fail_reading(reader, error);
    if (got == 0)
        reader->library->read_free(g_steal_pointer(&reader->archive));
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

const char *binary_data_describe(const char *bytes, size_t size)
{
    if (g_str_has_prefix(bytes, "SQLite format 3"))
        return "this is an SQLite database, which umsim does not read";
    if (g_str_has_prefix(bytes, "PK\3\4"))
        return "this is a zip archive or a spreadsheet; unpack it, or save it as CSV";
    if (size > TAR_MAGIC_OFFSET && g_str_has_prefix(bytes + TAR_MAGIC_OFFSET, "ustar"))
        return "this is a tar archive; unpack it first";
    if (g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff") ||
        (size > 3 &&
         (bytes[0] ? !bytes[1] && bytes[2] && !bytes[3] : bytes[1] && !bytes[2] && bytes[3])))
        return "this is UTF-16; save text as UTF-8";
    return "found a NUL byte: this is binary data, not text";
}

static char *refuse_line(LineReader *reader, size_t length, GError **error)
{
    if (length > reader->limit_bytes)
        fail_input(error, "the line is longer than the limit of %zu MiB",
                   reader->limit_bytes >> 20);
    else
        fail_input(
            error, "%s",
            binary_data_describe(reader->buffer + reader->start, reader->end - reader->start));
    fail_at(error, reader->name, reader->line + 1);
    return NULL;
}

char *line_reader_next(LineReader *reader, GError **error)
{
    for (;;) {
        char *line = reader->buffer + reader->start;
        size_t length = strcspn(line, "\r\n");
        size_t left = reader->end - reader->start - length;
        if (length > reader->limit_bytes || (left && !line[length]))
            return refuse_line(reader, length, error);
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
        reader->line_is_unended = !left;
        return line[0] == '\xef' && g_str_has_prefix(line, "\xef\xbb\xbf") ? line + 3 : line;
    }
}

void line_reader_set_limit(LineReader *reader, size_t line_bytes)
{
    reader->limit_bytes = line_bytes;
}

bool line_reader_line_is_unended(const LineReader *reader)
{
    return reader->line_is_unended;
}

char *blank_no_break_spaces(char *line)
{
    char *kept = strstr(line, NO_BREAK_SPACE);
    for (const char *next = kept; next && (*kept = *next++); kept++)
        if (g_str_has_prefix(next - 1, NO_BREAK_SPACE)) {
            *kept = ' ';
            next++;
        }
    return line;
}

const char *line_reader_name(const LineReader *reader)
{
    return reader->name;
}

uint64_t line_reader_line(const LineReader *reader)
{
    return reader->line;
}
