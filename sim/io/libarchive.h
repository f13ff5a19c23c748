/* libarchive, loaded when a file is first read through it. It brings libxml2 and ICU with it, and
 * loading those takes a third of a short replay's time. */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <glib.h>

#define LIBARCHIVE_FUNCTIONS(each)                                                                 \
    each(entry_filetype) each(entry_pathname) each(error_string) each(format) each(read_data)      \
        each(read_free) each(read_new) each(read_next_header) each(read_open_fd)                   \
            each(read_support_filter_all) each(read_support_format_empty)                          \
                each(read_support_format_raw) each(read_support_format_tar)                        \
                    each(read_support_format_zip)

#define LIBARCHIVE_FIELD(name) __typeof__(archive_##name) *(name);

/* Its functions, without their prefix. */
typedef struct {
    LIBARCHIVE_FUNCTIONS(LIBARCHIVE_FIELD)
} Libarchive;

/* Null if it is not installed. */
const Libarchive *libarchive_load(GError **error);
