/* The environment that loads a capture's libraries into a program. */
#pragma once

#include "capture/record/capture.h"

/* Checks the request, and that this machine can serve it. It puts links in `folder`. */
GStrv environment_for(const CaptureRequest *request, const char *folder, GError **error);

/* Removes the folder, with those links. */
void environment_remove(const char *folder);

/* A file of capture's, in the build or where it was installed. */
char *capture_find_file(const char *name, GError **error);
