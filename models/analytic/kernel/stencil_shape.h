/* Whether a kernel is a stencil, from its addresses. */
#pragma once

#include "traces/body.h"

/* In a stencil, most loads lie at fixed distances from the store that they feed, and in groups that
 * are less than half of the domain apart. A product of matrices has no fixed distances, and arrays
 * that are combined element by element lie further apart. */
bool stencil_recognise(const KernelBody *body, double domain_bytes, bool *is_stencil,
                       GError **error);
