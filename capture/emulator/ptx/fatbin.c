#include "capture/emulator/ptx/fatbin.h"

#include <lz4.h>
#include <string.h>
#include <zstd.h>

enum { LARGEST_IMAGE_BYTES = 1 << 30 };

size_t fatbin_bytes(const void *fatbin)
{
    FatbinHeader header;
    memcpy(&header, fatbin, sizeof header);
    return header.magic == FATBIN_MAGIC ? header.header_bytes + header.images_bytes : sizeof header;
}

static bool suits_better(unsigned candidate, unsigned best, unsigned wanted)
{
    return best > wanted ? candidate < best : candidate > best && candidate <= wanted;
}

static GString *unpack(const ImageHeader *image, const char *stored, GError **error)
{
    if (!(image->flags & (IMAGE_HAS_LZ4 | IMAGE_HAS_ZSTD)))
        return g_string_new_len(stored, (gssize)image->padded_bytes);
    if (image->plain_bytes > LARGEST_IMAGE_BYTES ||
        image->compressed_bytes > MIN(image->padded_bytes, LARGEST_IMAGE_BYTES)) {
        fail_input(error, "an image in its fatbin is damaged, or beyond the limit of 1 GiB");
        return NULL;
    }
    GString *plain = g_string_sized_new(image->plain_bytes);
    size_t bytes =
        image->flags & IMAGE_HAS_ZSTD
            ? ZSTD_decompress(plain->str, image->plain_bytes, stored, image->compressed_bytes)
            : (size_t)LZ4_decompress_safe(stored, plain->str, (int)image->compressed_bytes,
                                          (int)image->plain_bytes);
    if (bytes <= image->plain_bytes)
        return g_string_set_size(plain, bytes);
    g_string_free(plain, TRUE);
    fail_input(error, "an image in its fatbin cannot be decompressed; build with -no-compress");
    return NULL;
}

GString *fatbin_image(const void *fatbin, size_t bytes, ImageKind kind, unsigned architecture,
                      GError **error)
{
    FatbinHeader header = {0};
    memcpy(&header, fatbin, MIN(bytes, sizeof header));
    bool is_whole = header.magic == FATBIN_MAGIC && header.header_bytes >= sizeof header &&
                    header.header_bytes <= bytes &&
                    header.images_bytes <= bytes - header.header_bytes;
    ImageHeader best = {0};
    const char *stored = NULL;
    for (uint64_t offset = 0; is_whole && offset < header.images_bytes;) {
        const char *start = (const char *)fatbin + header.header_bytes + offset;
        uint64_t left = header.images_bytes - offset;
        ImageHeader image = {0};
        memcpy(&image, start, MIN(left, sizeof image));
        is_whole = image.header_bytes >= sizeof image && image.header_bytes <= left &&
                   image.padded_bytes <= left - image.header_bytes;
        if (is_whole && image.kind == kind &&
            (!stored || suits_better(image.architecture, best.architecture, architecture))) {
            best = image;
            stored = start + image.header_bytes;
        }
        offset += image.header_bytes + image.padded_bytes;
    }
    if (!is_whole)
        fail_input(error, "its fatbin is damaged, or of a format that is not known");
    return is_whole && stored ? unpack(&best, stored, error) : NULL;
}
