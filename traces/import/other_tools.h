/* Files that people take for traces, and that are something else. */
#pragma once

#include "sim/io/line_reader.h"

/* Whether it starts like the log of a driver that prints its faults. */
bool starts_like_fault_log(const char *head);

/* Fails, saying what the file is and what to do instead, if its start shows that. */
bool refuse_other_tools_file(LineReader *lines, GError **error);
