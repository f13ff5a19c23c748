/* Captures ../self_test.cu, and holds its trace to what that program does. */
#pragma once

#include "sim/error.h"

bool capture_self_test(GError **error);
