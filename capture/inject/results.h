/* The library that is loaded into the program may call nothing of CUDA's but the Sanitizer API,
 * since it runs inside the driver's callbacks. */
#pragma once

#include "capture/client/channel.h"

#include <sanitizer.h>

/* Reports a failed call, after which nothing more is recorded. */
static inline bool succeeded(SanitizerResult result, const char *doing)
{
    const char *cause = "an unknown error";
    if (result == SANITIZER_SUCCESS)
        return true;
    sanitizerGetResultString(result, &cause);
    channel_say(MESSAGE_FAILURE, "%s failed with %s", doing, cause);
    return false;
}
