/* One mapped ELF file, and the search for its split debug file. Private to engine/symbols. */
#ifndef ENGINE_SYMBOLS_ELF_FILE_H
#define ENGINE_SYMBOLS_ELF_FILE_H

#include "engine/base/text.h"

#include <gelf.h>
#include <sys/stat.h>

typedef ARRAY(void *) SectionCopies;

typedef struct ElfFile {
    Elf *elf;
    GElf_Ehdr header;
    char *path;
    char *build_id; /* hex, or "" */
    int fd;
    struct stat opened_as;
    SectionCopies *expanded; /* of those that were compressed with zstd, once they are needed */
} ElfFile;

ElfFile *elf_file_open(const char *path, Error *error);
void elf_file_close(ElfFile *file);
/* False once the file was overwritten in place, after which its mapping must not be touched. */
bool elf_file_is_intact(const ElfFile *file);

/* Its debug info, to be closed with dwarf_end; NULL if it has none that can be read. */
struct Dwarf *elf_file_open_dwarf(const ElfFile *file);

/* The next section of a type after `previous`, which is NULL at first. */
Elf_Scn *elf_file_next_section(const ElfFile *file, Elf_Scn *previous, uint32_t type,
                               GElf_Shdr *header);
/* Leaves `header` zero if there is none. */
bool elf_file_find_section(const ElfFile *file, const char *name, GElf_Shdr *header);
/* The last function of .eh_frame_hdr that starts at or below the address. */
bool elf_file_function_start(const ElfFile *file, uint64_t address, uint64_t *start);
bool elf_file_has_lines(const ElfFile *file);
/* Linkers leave the debug info of discarded code at addresses below this one. */
uint64_t elf_file_first_code_address(const ElfFile *file);
/* The bytes loaded at an address, or NULL if the file does not hold all of them. */
const uint8_t *elf_file_bytes_at(const ElfFile *file, uint64_t address, uint64_t size);
/* Without the bit that selects Thumb code. */
uint64_t elf_file_code_address(const ElfFile *file, uint64_t address);

struct Binary;
const ElfFile *binary_elf_file(const struct Binary *binary);

/* Each gives NULL unless it finds a file of that very build. `sysroot` may be NULL. */
ElfFile *debug_file_by_build_id(const char *build_id, const char *sysroot);
ElfFile *debug_file_for(const ElfFile *file, const char *sysroot);

#endif
