/* Lines of a text file, compressed or not, with LF, CRLF or CR endings and an optional BOM. */
#pragma once

#include "sim/error.h"

enum { LINE_LIMIT_BYTES = 1 << 20 };

typedef struct LineReader LineReader;

/* "-" is standard input. */
LineReader *line_reader_open(const char *path, GError **error);

/* The files in a tar or zip archive. Null, with no error, for anything else. */
GStrv archive_list_files(const char *path, GError **error);

/* One of those; with a null `member`, the file itself. */
LineReader *line_reader_open_member(const char *path, const char *member, GError **error);

/* `name` is for messages. */
LineReader *line_reader_open_memory(const char *name, const void *bytes, size_t size);

void line_reader_close(LineReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineReader, line_reader_close)

/* The next line without its ending, writable until the next call. Null at the end, and on an
 * error, which is already located. */
char *line_reader_next(LineReader *reader, GError **error);

/* Up to LINE_LIMIT_BYTES of what is still unread, null-terminated, for telling formats apart. */
const char *line_reader_peek(LineReader *reader, size_t *size, GError **error);

/* For a format whose lines may be longer than LINE_LIMIT_BYTES. */
void line_reader_set_limit(LineReader *reader, size_t line_bytes);

/* Whether the file stopped within the current line, before any line ending. */
bool line_reader_line_is_unended(const LineReader *reader);

/* What a file with a NUL byte is, and what to do with it. A NUL must follow the bytes. */
const char *binary_data_describe(const char *bytes, size_t size);

/* Text that is copied from a web page has them for spaces. Returns the line. */
char *blank_no_break_spaces(char *line);

const char *line_reader_name(const LineReader *reader);
uint64_t line_reader_line(const LineReader *reader);

/* Locates the error at the current line, and yields false. */
#define fail_at_line(error, reader)                                                                \
    fail_at(error, line_reader_name(reader), line_reader_line(reader))
