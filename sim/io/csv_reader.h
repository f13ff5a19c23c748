/* Tables as people and spreadsheets save them. Cells are separated by commas, semicolons or tabs,
 * whichever the heading has. Titles above it, lines that start with #, empty rows and columns with
 * no name are passed over. */
#pragma once

#include "sim/io/line_reader.h"

typedef struct CsvReader CsvReader;

/* Whether it ends in .csv or .tsv, compressed or not. */
bool csv_is_table_name(const char *path);

/* Reads the heading. `lines` must outlive the reader. */
CsvReader *csv_reader_new(LineReader *lines, GError **error);
void csv_reader_free(CsvReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvReader, csv_reader_free)

/* For tables that were written with a # unquoted: a line such as "#1,a,b" is a row if it has a
 * cell for each column. */
void csv_reader_keep_marked_rows(CsvReader *reader);

/* The names as they are written. */
const GPtrArray *csv_reader_heading(const CsvReader *reader);

/* The first column of that name, in any letter case. `column` may be null. */
bool csv_reader_find(const CsvReader *reader, const char *name, guint *column);

/* A cell of valid UTF-8 for each column, writable until the next call. Null at the end, and on an
 * error, which is located. `error` must not be null. */
GPtrArray *csv_reader_next(CsvReader *reader, GError **error);

/* Where the latest row, or the heading, begins. */
uint64_t csv_reader_line(const CsvReader *reader);

/* Locates the error there, and returns false. */
bool csv_reader_blame(const CsvReader *reader, GError **error);

/* What to add to a complaint that the cell is no number; often nothing. */
const char *csv_number_hint(const char *cell);
