#include "capture/emulator/machine/warp/matrices.h"

#include "capture/emulator/machine/lanes/small_floats.h"

static unsigned elements_per_register(const Fragment *fragment)
{
    return MAX(32 / fragment->element_bits, 1);
}

/* Where a lane's nth element lies in the matrix, by rows. The manual fixes that for mma, and for
 * wmma leaves it open: there the lanes take equal pieces in the order of memory. */
static unsigned place_of(const Fragment *fragment, FragmentRole role, unsigned lane, unsigned nth)
{
    unsigned packed = elements_per_register(fragment), columns = fragment->columns;
    unsigned group = lane / 4, within = lane % 4 * packed + nth % packed, number = nth / packed;
    unsigned place = (lane * fragment->registers * packed + nth) % (fragment->rows * columns);
    if (fragment->layout != LAYOUT_OF_MMA)
        return fragment->layout == LAYOUT_BY_ROWS
                   ? place
                   : place % fragment->rows * columns + place / fragment->rows;
    if (role == FRAGMENT_A)
        return (group + number % 2 * 8) * columns + within + number / 2 * 4 * packed;
    if (role == FRAGMENT_B)
        return (within + number * 4 * packed) * columns + group;
    return (group + nth / 2 * 8) * columns + lane % 4 * 2 + nth % 2;
}

static double value_of(const Fragment *fragment, uint64_t bits)
{
    uint32_t spare = 32 - MIN(fragment->element_bits, 32), top = (uint32_t)bits << spare;
    double wide;
    memcpy(&wide, &bits, sizeof wide);
    switch (fragment->class) {
    case TYPE_UNSIGNED:
        return top >> spare;
    case TYPE_SIGNED:
        return (int32_t)top >> spare;
    case TYPE_HALF:
        return (double)float_from_half(top >> spare);
    case TYPE_TF32:
        return (double)float_of_bits(top >> 13 << 13);
    default:
        return fragment->element_bits == 64 ? wide : (double)float_of_bits(top);
    }
}

static uint64_t bits_of(const Fragment *fragment, double value)
{
    uint64_t wide;
    memcpy(&wide, &value, sizeof wide);
    if (fragment->class == TYPE_SIGNED)
        return (uint32_t)(int64_t)value;
    if (fragment->class == TYPE_HALF)
        return small_from_float(bits_of_float(float_rounded_to_odd(value)),
                                small_format(5, 10, ROUND_NEAREST, false));
    return fragment->element_bits == 64 ? wide : bits_of_float(with_canonical_nan((float)value));
}

void matrices_multiply(Warp *warp, const Action *action)
{
    const Fragment *fragments = action->fragments, *result = &fragments[FRAGMENT_D];
    double matrices[FRAGMENT_D][LARGEST_MATRIX_ELEMENTS] = {0}, *sums = matrices[FRAGMENT_C];
    const Row *rows = action->operands + 1;
    for (FragmentRole role = FRAGMENT_A; role < FRAGMENT_D; rows += fragments[role++].registers) {
        const Fragment *fragment = &fragments[role];
        unsigned packed = elements_per_register(fragment), bits = fragment->element_bits;
        for (unsigned nth = 0; nth < fragment->registers * packed; nth++)
            FOR_EACH_LANE (lane)
                matrices[role][place_of(fragment, role, lane, nth)] = value_of(
                    fragment, row_value(warp_row(warp, rows[nth / packed]), bits == 64, lane) >>
                                  nth % packed * bits);
    }
    unsigned depth = fragments[FRAGMENT_A].columns, columns = result->columns;
    for (unsigned row = 0; row < result->rows; row++)
        for (unsigned k = 0; k < depth; k++)
            for (unsigned column = 0; column < columns; column++)
                sums[row * columns + column] =
                    fma(matrices[FRAGMENT_A][row * depth + k],
                        matrices[FRAGMENT_B][k * columns + column], sums[row * columns + column]);
    unsigned packed = elements_per_register(result);
    for (unsigned number = 0; number < result->registers; number++)
        FOR_EACH_BIT (lane, warp->path.lanes) {
            uint64_t bits = 0;
            for (unsigned i = 0; i < packed; i++)
                bits |=
                    bits_of(result,
                            sums[place_of(result, FRAGMENT_D, (unsigned)lane, number * packed + i)])
                    << i * result->element_bits;
            row_set(warp->rows + action->results[number], result->element_bits == 64,
                    (unsigned)lane, bits);
        }
}
