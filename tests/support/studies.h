/* What the tests of sweep, compare, tune and report share. */
#pragma once

#include "sim/io/json_path.h"
#include "tests/support/command.h"

/* A few faults, on one GPU. */
#define TINY_TRACE                                                                                 \
    "umtrace 1\nalloc 0x200000 65536 name=x\nhost w 0x200000 65536\n"                              \
    "kernel k grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\nr 0x10 0x200000:128\nw 0x20 0x208000:128\n"

/* Empties the scratch folder, and puts TINY_TRACE there as tiny.txt. */
void start_afresh(void);

void write_file(const char *name, const char *content);

/* Compiles tests/studies/unruly_plugin.c to unruly.so. */
void build_unruly_plugin(void);

/* Runs a line for sh, and asserts its status and a part of what it prints on either stream. */
#define assert_prints(expected_status, part, ...)                                                  \
    do {                                                                                           \
        g_auto(Outcome) printed = shell(__VA_ARGS__);                                              \
        g_autofree char *both = g_strconcat(printed.out, printed.err, NULL);                       \
        assert_status(printed, expected_status);                                                   \
        assert_contains(both, part);                                                               \
    } while (0)

#define assert_succeeds(...) g_free(shell_output(__VA_ARGS__))

#define assert_output(expected, ...)                                                               \
    do {                                                                                           \
        g_autofree char *printed = shell_output(__VA_ARGS__);                                      \
        ck_assert_str_eq(printed, expected);                                                       \
    } while (0)
