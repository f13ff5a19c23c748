/* Aligned columns of text on standard output. */
#pragma once

#include "sim/config/setting.h"

typedef struct Table Table;

/* The headings are separated by '|'. One that starts with '>' is aligned right. */
Table *table_new(const char *headings);
Table *table_new_with(const char *const *headings);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Cells fill rows from left to right. */
void table_add(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_add_quantity(Table *table, double value, Unit unit);
void table_add_share(Table *table, double part, double whole);

/* With thousands separated. */
void table_add_count(Table *table, double count);

void table_print(const Table *table);
void table_print_markdown(const Table *table);

/* The text with control characters replaced, and with Markdown's markup escaped too. */
char *text_printable(const char *text);
char *text_for_markdown(const char *text);

/* A warning that the command has printed already is not printed again. */
void print_warning_once(const char *text);
void print_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Each distinct string of the array on standard error, as a warning. */
void print_warnings(const json_t *warnings);
