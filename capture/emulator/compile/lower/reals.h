/* Floating-point arithmetic. The small formats are computed in single precision, which holds enough
 * bits that rounding twice does no harm. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

extern const Opcode real_opcodes[];

Rounding real_rounding(Lowering *lowering);

/* From the type's own bits to a float or a double. */
Row real_widen(Lowering *lowering, Row bits, PtxType type);

/* An operand, widened, and with .ftz flushed. */
Row real_source(Lowering *lowering, unsigned index, PtxType type);

/* From a float or a double to the type's own bits, after .sat or .relu. */
Row real_narrow(Lowering *lowering, Row value, PtxType type, Rounding rounding);

Row real_flush(Lowering *lowering, Row bits, PtxType type);
Row real_is_number(Lowering *lowering, Row value);
