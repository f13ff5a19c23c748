/* Unsigned LEB128 numbers, and the zigzag form of signed ones. */
#pragma once

#include "sim/units.h"

enum { LONGEST_VARINT_BYTES = 10 };

/* Returns the end of the number. */
ALWAYS_INLINE char *varint_write(char *next, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *next++ = (char)(value | 0x80);
    *next = (char)value;
    return next + 1;
}

/* Room for that many numbers at its end. The second makes those written up to `end` part of it. */
ALWAYS_INLINE char *varints_begin(GString *bytes, size_t count)
{
    size_t length = bytes->len;
    if (G_UNLIKELY(length + count * LONGEST_VARINT_BYTES >= bytes->allocated_len))
        g_string_set_size(bytes, length + count * LONGEST_VARINT_BYTES);
    return bytes->str + length;
}

ALWAYS_INLINE void varints_end(GString *bytes, char *end)
{
    bytes->len = (size_t)(end - bytes->str);
    *end = '\0';
}

static inline void varint_put(GString *bytes, uint64_t value)
{
    varints_end(bytes, varint_write(varints_begin(bytes, 1), value));
}

/* Reading past the end yields zeros and sets `overrun`, so callers check once, afterwards. */
typedef struct {
    const uint8_t *next;
    const uint8_t *end;
    bool overrun;
} ByteCursor;

typedef struct {
    uint64_t value;
    const uint8_t *next; /* null if the number is cut off, or too long */
} Varint;

Varint varint_read(const uint8_t *next, const uint8_t *end);

/* Most numbers take up to three bytes. The cursor's address is not passed on, so that it can stay
 * in registers. */
ALWAYS_INLINE uint64_t varint_get(ByteCursor *cursor)
{
    const uint8_t *next = cursor->next;
    if (G_LIKELY(cursor->end - next >= 3)) {
        uint64_t value = next[0];
        cursor->next = next + 1;
        if (value < 0x80)
            return value;
        value += ((uint64_t)next[1] - 1) << 7;
        cursor->next = next + 2;
        if (next[1] < 0x80)
            return value;
        value += ((uint64_t)next[2] - 1) << 14;
        cursor->next = next + 3;
        if (G_LIKELY(next[2] < 0x80))
            return value;
    }
    Varint read = varint_read(next, cursor->end);
    cursor->next = read.next ? read.next : cursor->end;
    if (!read.next)
        cursor->overrun = true;
    return read.value;
}

/* A section is its length, then its bytes. */
static inline void section_put(GString *bytes, const GString *section)
{
    varint_put(bytes, section->len);
    g_string_append_len(bytes, section->str, (gssize)section->len);
}

static inline ByteCursor section_get(ByteCursor *cursor)
{
    uint64_t length = varint_get(cursor);
    if (length > (uint64_t)(cursor->end - cursor->next)) {
        cursor->overrun = true;
        length = 0;
    }
    cursor->next += length;
    return (ByteCursor){cursor->next - length, cursor->next, false};
}

static inline ByteCursor byte_cursor(const GString *bytes)
{
    return (ByteCursor){(const uint8_t *)bytes->str, (const uint8_t *)bytes->str + bytes->len,
                        false};
}

static inline bool byte_cursor_finished(const ByteCursor *cursor)
{
    return !cursor->overrun && cursor->next == cursor->end;
}

static inline uint64_t zigzag(uint64_t difference)
{
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t code)
{
    return (code >> 1) ^ (0 - (code & 1));
}
