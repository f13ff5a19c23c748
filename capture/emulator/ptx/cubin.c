#include "capture/emulator/ptx/cubin.h"

#include <elf.h>
#include <string.h>

/* As `cuobjdump -elf` shows them: the section .nv.info, EIFMT_SVAL and EIATTR_REGCOUNT. */
enum { SECTION_OF_ATTRIBUTES = SHT_LOPROC, FORMAT_WITH_SIZE = 4, ATTRIBUTE_REGISTERS = 0x2f };
enum { MOST_REGISTERS = 255 };

typedef struct {
    uint8_t format, name;
    uint16_t bytes;
} Attribute;

static bool read_at(const GString *file, uint64_t offset, void *value, size_t bytes)
{
    if (offset > file->len || bytes > file->len - offset)
        return false;
    memcpy(value, file->str + offset, bytes);
    return true;
}

static bool read_section(const GString *file, uint64_t index, Elf64_Shdr *section)
{
    Elf64_Ehdr header;
    return read_at(file, 0, &header, sizeof header) && index < header.e_shnum &&
           read_at(file, header.e_shoff + index * sizeof *section, section, sizeof *section);
}

static bool symbol_is(const GString *file, uint32_t table, uint32_t index, const char *name)
{
    Elf64_Shdr symbols, names;
    Elf64_Sym symbol;
    return read_section(file, table, &symbols) && read_section(file, symbols.sh_link, &names) &&
           read_at(file, symbols.sh_offset + index * sizeof symbol, &symbol, sizeof symbol) &&
           names.sh_offset + symbol.st_name < file->len &&
           !strcmp(file->str + (names.sh_offset + symbol.st_name), name);
}

uint32_t cubin_registers(const GString *cubin, const char *kernel)
{
    Elf64_Shdr section;
    for (uint64_t index = 0; read_section(cubin, index, &section); index++) {
        Attribute attribute;
        for (uint64_t offset = 0;
             section.sh_type == SECTION_OF_ATTRIBUTES && offset < section.sh_size &&
             read_at(cubin, section.sh_offset + offset, &attribute, sizeof attribute);
             offset += attribute.format == FORMAT_WITH_SIZE ? attribute.bytes : 0U) {
            struct {
                uint32_t symbol, registers;
            } count;
            offset += sizeof attribute;
            if (attribute.name == ATTRIBUTE_REGISTERS &&
                read_at(cubin, section.sh_offset + offset, &count, sizeof count) &&
                symbol_is(cubin, section.sh_link, count.symbol, kernel))
                return MIN(count.registers, MOST_REGISTERS);
        }
    }
    return 0;
}
