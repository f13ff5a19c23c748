/* A recording's life: it is made when a process says hello, and grows with each message. */
#pragma once

#include "capture/record/recording.h"

Recording *recording_new(const char *path, const char *rank, const CaptureRequest *request,
                         GError **error);
void recording_free(Recording *recording);

/* False once nothing more can be recorded. */
bool recording_hear(void *data, Received received);
