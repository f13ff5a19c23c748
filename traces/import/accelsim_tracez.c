/* The body of a .tracez file: a zstd dictionary, each warp's lines in compressed chunks, an index,
 * and the index's offset. Its numbers are in the byte order of the machine, as ours are. */
#include "traces/import/accelsim.h"

#include "sim/io/output_file.h"
#include "traces/import/scan.h"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

enum { LARGEST_CHUNK_BYTES = 64 << 20 };

typedef struct {
    uint32_t cta[3], cluster[3], cta_in_cluster[3], rank, warps;
} BlockEntry;

typedef struct {
    uint32_t instructions, chunks;
} WarpCounts;

typedef struct {
    AccelsimKernel *file;
    int descriptor;
    uint64_t place; /* of the latest read, for messages */
    ZSTD_DCtx *decompressor;
    GString *stored, *text;
} TracezReader;

static bool take(TracezReader *reader, uint64_t *offset, void *bytes, size_t size, GError **error)
{
    reader->place = *offset;
    *offset += size;
    return read_exactly_at(reader->descriptor, bytes, size, reader->place) ||
           fail_input(error, "the .tracez file is cut short or damaged, or is not a plain file");
}

static bool take_stored(TracezReader *reader, uint64_t *offset, uint32_t size, GError **error)
{
    if (size > LARGEST_CHUNK_BYTES)
        return fail_input(error, "a chunk or dictionary claims more than the limit of 64 MiB");
    return take(reader, offset, g_string_set_size(reader->stored, size)->str, size, error);
}

static bool decompress(TracezReader *reader, GError **error)
{
    ZSTD_inBuffer in = {reader->stored->str, reader->stored->len, 0};
    ZSTD_outBuffer out = {0};
    for (size_t status = 1; status;) {
        if (out.pos < out.size || out.size >= LARGEST_CHUNK_BYTES)
            return fail_input(error, "a chunk is cut short, or larger than the limit of 64 MiB");
        out.size = MAX(2 * out.size, ZSTD_DStreamOutSize());
        out.dst = g_string_set_size(reader->text, out.size)->str;
        status = ZSTD_decompressStream(reader->decompressor, &out, &in);
        if (ZSTD_isError(status))
            return fail_input(error, "a chunk is damaged: %s", ZSTD_getErrorName(status));
    }
    g_string_truncate(reader->text, out.pos);
    return true;
}

static bool read_chunk(TracezReader *reader, uint64_t *offset, uint64_t *instructions,
                       GError **error)
{
    uint32_t size = 0;
    if (!take(reader, offset, &size, sizeof size, error) ||
        !take_stored(reader, offset, size, error) || !decompress(reader, error))
        return false;
    for (char *rest = reader->text->str; rest;) {
        const char *line = skip_blanks(strsep(&rest, "\n"));
        if (*line && !accelsim_read_instruction(reader->file, line, error))
            return false;
        *instructions += *line != '\0';
    }
    return true;
}

static bool read_warp(TracezReader *reader, uint64_t *index, GError **error)
{
    WarpCounts counts, repeated;
    uint64_t offset = 0, instructions = 0;
    if (!take(reader, index, &counts, sizeof counts, error) ||
        !take(reader, index, &offset, sizeof offset, error) ||
        !take(reader, &offset, &repeated, sizeof repeated, error))
        return false;
    *index += counts.chunks * sizeof(uint32_t);
    /* The chunks follow a copy of the counts; the offset may be that of either. */
    if (memcmp(&counts, &repeated, sizeof counts) != 0)
        offset -= sizeof repeated;
    for (uint32_t chunk = 0; chunk < counts.chunks; chunk++)
        if (!read_chunk(reader, &offset, &instructions, error))
            return false;
    return instructions == counts.instructions ||
           fail_input(error, "a warp has %" PRIu64 " instructions, but the index says %u",
                      instructions, counts.instructions);
}

static bool read_body(TracezReader *reader, uint64_t offset, GError **error)
{
    uint32_t sizes[2], blocks = 0; /* of the dictionary, and of a chunk in instructions */
    uint64_t index = 0, trailer = (uint64_t)lseek(reader->descriptor, 0, SEEK_END) - sizeof index;
    if (!take(reader, &offset, sizes, sizeof sizes, error) ||
        !take_stored(reader, &offset, sizes[0], error))
        return false;
    if (ZSTD_isError(ZSTD_DCtx_loadDictionary(reader->decompressor, reader->stored->str, sizes[0])))
        return fail_input(error, "the dictionary is damaged");
    if (!take(reader, &trailer, &index, sizeof index, error))
        return false;
    if (index < offset || index >= reader->place)
        return fail_input(error, "the .tracez file is cut short: it does not end with its index");
    if (!take(reader, &index, &blocks, sizeof blocks, error))
        return false;
    for (BlockEntry block; blocks; blocks--) {
        if (!take(reader, &index, &block, sizeof block, error) ||
            !accelsim_begin_cta(reader->file, block.cta, error))
            return false;
        for (uint32_t warp = 0; warp < block.warps; warp++)
            if (!accelsim_begin_warp(reader->file, warp, error) ||
                !read_warp(reader, &index, error))
                return false;
    }
    return index + sizeof index == trailer ||
           fail_input(error, "the .tracez file is damaged: its index has the wrong length");
}

bool accelsim_read_tracez_body(AccelsimKernel *file, const char *path, uint64_t offset,
                               GError **error)
{
    g_autoptr(GString) stored = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    TracezReader reader = {file,   open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                           offset, ZSTD_createDCtx(),
                           stored, text};
    bool read = read_body(&reader, offset, error);
    if (!read)
        g_prefix_error(error,
                       "%s: at byte %" PRIu64 ", read as .tracez since a NUL follows the header: ",
                       path, reader.place);
    ZSTD_freeDCtx(reader.decompressor);
    if (reader.descriptor >= 0)
        close(reader.descriptor);
    return read;
}
