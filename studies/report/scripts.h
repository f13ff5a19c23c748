/* The markup, style and scripts in figures/ and page/, which are compiled in. */
#pragma once

#include <glib.h>

/* `path` is from this folder. */
void scripts_append_file(GString *text, const char *path);

/* Those that draw figures, and need no browser. */
void scripts_append_figures(GString *text);

/* Those that make a page of the figures. They come second. */
void scripts_append_page(GString *text);
