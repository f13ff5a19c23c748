/* Completes the file, with as many kernels as are whole and fit. */
#pragma once

#include "capture/record/recording.h"

bool recording_finish(Recording *recording, int status, GError **error);
