#include "engine/symbols/elf_file.h"

#include "engine/symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, since glibc 2.37 */
    MAX_EXPANSION = 1024
};

char *build_id_text(const uint8_t *id, size_t size)
{
    Text text = {0};
    text_add(&text, "");
    for (size_t i = 0; i < size; i++)
        text_addf(&text, "%02x", id[i]);
    return text_take(&text);
}

/* libdw reads sections that were compressed with zlib, but not before 0.189 those of -gz=zstd. */
static void expand_section(const ElfFile *file, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr packing;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
        !gelf_getchdr(section, &packing) || packing.ch_type != COMPRESSED_WITH_ZSTD ||
        packing.ch_size / MAX_EXPANSION > header.sh_size)
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    size_t start = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    void *bytes = data && packing.ch_size ? malloc(packing.ch_size) : NULL;
    if (!bytes || ZSTD_decompress(bytes, packing.ch_size, (const char *)data->d_buf + start,
                                  data->d_size - start) != packing.ch_size) {
        free(bytes);
        return;
    }
    ARRAY_PUSH(file->expanded, bytes);
    data->d_buf = bytes;
    data->d_size = header.sh_size = packing.ch_size;
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

Dwarf *elf_file_open_dwarf(const ElfFile *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        expand_section(file, section);
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

static bool map_file(ElfFile *file, Error *error)
{
    if (file->fd < 0 || fstat(file->fd, &file->opened_as) != 0)
        return error_from_errno(error, "cannot read %s", file->path);
    elf_version(EV_CURRENT);
    if (S_ISREG(file->opened_as.st_mode))
        file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
        return error_set(error, ERROR_BAD_INPUT, "%s is not an ELF program or library", file->path);
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    file->build_id = build_id_text(id, size > 0 ? (size_t)size : 0);
    return true;
}

ElfFile *elf_file_open(const char *path, Error *error)
{
    ElfFile *file = NEW(ElfFile);
    file->path = string_copy(path);
    file->expanded = NEW(SectionCopies);
    /* The path comes from a trace, and opening a pipe must not wait. */
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (map_file(file, error))
        return file;
    elf_file_close(file);
    return NULL;
}

void elf_file_close(ElfFile *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    ARRAY_EACH(bytes, file->expanded)
        free(*bytes);
    ARRAY_FREE(file->expanded);
    free(file->expanded);
    if (file->fd >= 0)
        close(file->fd);
    free(file->path);
    free(file->build_id);
    free(file);
}

bool elf_file_is_intact(const ElfFile *file)
{
    struct stat now;
    return fstat(file->fd, &now) == 0 && now.st_size == file->opened_as.st_size &&
           now.st_mtim.tv_sec == file->opened_as.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == file->opened_as.st_mtim.tv_nsec;
}

Elf_Scn *elf_file_next_section(const ElfFile *file, Elf_Scn *previous, uint32_t type,
                               GElf_Shdr *header)
{
    Elf_Scn *section = previous;
    while ((section = elf_nextscn(file->elf, section)))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

bool elf_file_find_section(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) == 0)
        for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
            if (gelf_getshdr(section, header) &&
                string_equal(elf_strptr(file->elf, names, header->sh_name), name))
                return true;
    *header = (GElf_Shdr){0};
    return false;
}

/* Linkers write one form: a count, and then pairs of 32-bit offsets from the table's start. */
bool elf_file_function_start(const ElfFile *file, uint64_t address, uint64_t *start)
{
    enum {
        HEADER = 12,
        ENTRY = 8
    };
    GElf_Shdr section;
    elf_file_find_section(file, ".eh_frame_hdr", &section);
    const uint8_t *table = elf_file_bytes_at(file, section.sh_addr, section.sh_size);
    if (!table || section.sh_size < HEADER || memcmp(table, "\x01\x1b\x03\x3b", 4) != 0 ||
        file->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return false;
    size_t low = 0, high = (section.sh_size - HEADER) / ENTRY;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint32_t offset;
        memcpy(&offset, table + HEADER + middle * ENTRY, sizeof offset);
        uint64_t entry = section.sh_addr + (uint64_t)(int32_t)le32toh(offset);
        if (entry <= address) {
            *start = entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0;
}

bool elf_file_has_lines(const ElfFile *file)
{
    GElf_Shdr header;
    return (elf_file_find_section(file, ".debug_line", &header) ||
            elf_file_find_section(file, ".zdebug_line", &header)) &&
           header.sh_type != SHT_NOBITS;
}

uint64_t elf_file_first_code_address(const ElfFile *file)
{
    uint64_t first = UINT64_MAX;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            first = MIN(first, header.sh_addr);
    }
    return first;
}

const uint8_t *elf_file_bytes_at(const ElfFile *file, uint64_t address, uint64_t size)
{
    size_t file_size = 0;
    const uint8_t *image = (const uint8_t *)elf_rawfile(file->elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; image && gelf_getphdr(file->elf, i, &segment); i++) {
        uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || offset >= segment.p_filesz ||
            size > segment.p_filesz - offset)
            continue;
        if (segment.p_offset <= file_size && offset + size <= file_size - segment.p_offset)
            return image + segment.p_offset + offset;
    }
    return NULL;
}

uint64_t elf_file_code_address(const ElfFile *file, uint64_t address)
{
    return file->header.e_machine == EM_ARM ? address & ~UINT64_C(1) : address;
}
