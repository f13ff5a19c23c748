#include "capture/client/selection.h"

#include "capture/protocol.h"

#include <regex.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_uint_fast64_t launches;
static uint64_t first_launch, last_launch = UINT64_MAX;
static regex_t pattern;
static bool has_pattern;

void selection_configure(void)
{
    const char *first = getenv(ENV_FIRST_LAUNCH), *last = getenv(ENV_LAST_LAUNCH),
               *regex = getenv(ENV_KERNEL_REGEX);
    first_launch = first ? strtoull(first, NULL, 10) : first_launch;
    last_launch = last ? strtoull(last, NULL, 10) : last_launch;
    has_pattern = regex && regcomp(&pattern, regex, REG_EXTENDED | REG_NOSUB) == 0;
}

bool selection_takes_all(void)
{
    return !has_pattern && !first_launch && last_launch == UINT64_MAX;
}

bool selection_has_ended(void)
{
    return launches > last_launch;
}

bool selection_takes_next(const char *name)
{
    uint64_t number = launches++;
    return number >= first_launch && number <= last_launch &&
           (!has_pattern || regexec(&pattern, name, 0, NULL, 0) == 0);
}
