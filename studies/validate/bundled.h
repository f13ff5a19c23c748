/* Finding a trace by its name, with or without a suffix. Both give null if there is none. */
#pragma once

/* The folder may be null. */
char *trace_path_in_folder(const char *folder, const char *name);

char *bundled_trace_path(const char *name);
