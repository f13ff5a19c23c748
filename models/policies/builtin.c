#include "models/policies/builtin.h"

/* Meson writes this list from the files named in meson.build: FOLDER/NAME.c defines NAME_policy. */
#define POLICY(name) extern const UmsimPolicy name##_policy;
#include "builtin_policies.inc"
#undef POLICY

const UmsimPolicy *const builtin_policies[] = {
#define POLICY(name) &name##_policy,
#include "builtin_policies.inc"
    NULL,
};
