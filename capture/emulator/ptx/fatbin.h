/* The container in which nvcc embeds a source file's PTX and machine code. NVIDIA does not publish
 * the format; this reads what CUDA 12 and 13 write. */
#pragma once

#include "sim/error.h"

typedef enum { IMAGE_PTX = 1, IMAGE_CUBIN = 2 } ImageKind;

typedef struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t images_bytes;
} FatbinHeader;

typedef struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t padded_bytes;
    uint32_t compressed_bytes, options_offset;
    uint16_t minor, major;
    uint32_t architecture, name_offset, name_bytes;
    uint64_t flags, unused, plain_bytes;
} ImageHeader;

#define FATBIN_MAGIC UINT32_C(0xba55ed50)
enum { IMAGE_HAS_LZ4 = 0x2000, IMAGE_HAS_ZSTD = 0x8000 };

/* The size that a fatbin in a program's memory claims. */
size_t fatbin_bytes(const void *fatbin);

/* The image of that kind for the newest architecture up to `architecture`, or else for the oldest.
 * It is decompressed, and a null follows its length. Null with no error if there is none. */
GString *fatbin_image(const void *fatbin, size_t bytes, ImageKind kind, unsigned architecture,
                      GError **error);
