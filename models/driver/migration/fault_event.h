/* The UmsimFault with which policies are asked about some pages. */
#pragma once

#include "models/driver/migration/block_op.h"

/* Describes pages of one region. No decision is made yet, so all go to the requester. */
void fault_event_init(UmsimFault *fault, const BlockOp *op, const Region *region,
                      UmsimProcessor requester, UmsimCause cause, UmsimPages pages);
