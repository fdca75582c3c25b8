/* libelf would rewrite the whole file to add a section. Here the note, a longer table of section
 * names and a longer table of sections are appended, and only then does the header point to them,
 * so a write that fails leaves a binary that works. */
#include "engine/symbols/selection_note.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#define NOTE_OWNER "callsight.selection"
#define SECTION_NAME ".note." NOTE_OWNER

/* Stores a field of an ELF structure in the file's word size and byte order. */
#define PUT(file, bytes, type, field, value)                                                       \
    ((file)->header.e_ident[EI_CLASS] == ELFCLASS64                                                \
         ? put(file, (bytes) + offsetof(Elf64_##type, field), sizeof(Elf64_##type){0}.field,       \
               value)                                                                              \
         : put(file, (bytes) + offsetof(Elf32_##type, field), sizeof(Elf32_##type){0}.field,       \
               value))

static void put(const ElfFile *file, char *bytes, size_t size, uint64_t value)
{
    bool is_big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    for (size_t i = 0; i < size; i++, value >>= 8)
        bytes[is_big_endian ? size - 1 - i : i] = (char)value;
}

/* Pads to a multiple of 8 first, and returns where the bytes start. */
static size_t add_aligned(Text *tail, const void *bytes, size_t size)
{
    while (tail->length % 8)
        text_add_char(tail, '\0');
    text_add_bytes(tail, bytes, size);
    return tail->length - size;
}

static size_t add_note(const ElfFile *file, Text *tail, const StringList *rules)
{
    char *text = string_list_join(rules, "\n");
    size_t size = strlen(text);
    char header[sizeof(GElf_Nhdr) + sizeof NOTE_OWNER] = {0};
    PUT(file, header, Nhdr, n_namesz, sizeof NOTE_OWNER);
    PUT(file, header, Nhdr, n_descsz, size);
    memcpy(header + sizeof(GElf_Nhdr), NOTE_OWNER, sizeof NOTE_OWNER);
    add_aligned(tail, header, sizeof header);
    add_aligned(tail, text, size);
    text_add_bytes(tail, "\0\0\0", -size % 4);
    free(text);
    return tail->length;
}

static bool append_note(const ElfFile *file, int fd, const StringList *rules)
{
    const GElf_Ehdr *old = &file->header;
    size_t size, table_size = (size_t)old->e_shnum * old->e_shentsize;
    const char *image = elf_rawfile(file->elf, &size);
    GElf_Shdr names;
    if (old->e_shstrndx >= old->e_shnum || old->e_shnum + 1 >= SHN_LORESERVE ||
        !gelf_getshdr(elf_getscn(file->elf, old->e_shstrndx), &names) ||
        names.sh_offset + names.sh_size > size || old->e_shoff + table_size > size)
        return true;

    Text tail = {0};
    size_t start = size + -size % 8, note_size = add_note(file, &tail, rules);
    size_t names_at = add_aligned(&tail, image + names.sh_offset, names.sh_size);
    text_add_bytes(&tail, SECTION_NAME, sizeof SECTION_NAME);
    size_t table_at = add_aligned(&tail, image + old->e_shoff, table_size);
    char *names_entry = tail.data + table_at + (size_t)old->e_shstrndx * old->e_shentsize;
    PUT(file, names_entry, Shdr, sh_offset, start + names_at);
    PUT(file, names_entry, Shdr, sh_size, names.sh_size + sizeof SECTION_NAME);

    char entry[sizeof(Elf64_Shdr)] = {0}, header[sizeof(Elf64_Ehdr)];
    PUT(file, entry, Shdr, sh_name, names.sh_size);
    PUT(file, entry, Shdr, sh_type, SHT_NOTE);
    PUT(file, entry, Shdr, sh_offset, start);
    PUT(file, entry, Shdr, sh_size, note_size);
    PUT(file, entry, Shdr, sh_addralign, 4);
    size_t header_size = gelf_fsize(file->elf, ELF_T_EHDR, 1, EV_CURRENT);
    text_add_bytes(&tail, entry, gelf_fsize(file->elf, ELF_T_SHDR, 1, EV_CURRENT));
    memcpy(header, image, header_size);
    PUT(file, header, Ehdr, e_shoff, start + table_at);
    PUT(file, header, Ehdr, e_shnum, old->e_shnum + 1U);

    bool ok = pwrite(fd, tail.data, tail.length, (off_t)start) == (ssize_t)tail.length &&
              pwrite(fd, header, header_size, 0) == (ssize_t)header_size;
    text_free(&tail);
    return ok;
}

bool selection_note_write(const char *path, const StringList *rules, Error *error)
{
    ElfFile *file = elf_file_open(path, NULL);
    if (!file)
        return true;
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && append_note(file, fd, rules)) ||
              error_from_errno(error, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    elf_file_close(file);
    return ok;
}

static bool read_note(const ElfFile *file, StringList *rules)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, SHT_NOTE, &header));) {
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Nhdr note;
        size_t owner_at, text_at;
        if (!data || !gelf_getnote(data, 0, &note, &owner_at, &text_at) ||
            note.n_namesz != sizeof NOTE_OWNER ||
            memcmp((char *)data->d_buf + owner_at, NOTE_OWNER, sizeof NOTE_OWNER) != 0)
            continue;
        char *text = string_copy_bytes((char *)data->d_buf + text_at, note.n_descsz);
        string_list_split(rules, text, "\n");
        free(text);
        return true;
    }
    return false;
}

static void add_excluded(StringList *rules, const char *producer, const char *flag,
                         const char *directive)
{
    const char *list = strstr(producer, flag);
    if (!list)
        return;
    list += strlen(flag);
    const char *end = strstr(list, " -");
    char *text = string_copy_bytes(list, end ? (size_t)(end - list) : strlen(list));
    StringList entries = {0};
    string_list_split(&entries, text, ",");
    ARRAY_EACH(entry, &entries)
        string_list_addf(rules, "%s %s", directive, *entry);
    string_list_free(&entries);
    free(text);
}

/* A fragment gives every source the same flags, so the first with hooks speaks for all. */
static bool read_flags(const ElfFile *file, StringList *rules)
{
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    Dwarf_Die root;
    Dwarf_Attribute attribute;
    bool is_found = false;
    for (Dwarf_CU *unit = NULL;
         dwarf && !is_found && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
        const char *producer = dwarf_formstring(dwarf_attr(&root, DW_AT_producer, &attribute));
        /* The launcher's own flag: such a binary had a note, or is older than the notes. */
        is_found = producer && strstr(producer, " -finstrument-functions") &&
                   !strstr(producer, "callsight-selection-");
        if (is_found) {
            add_excluded(rules, producer, "-exclude-file-list=", "exclude");
            add_excluded(rules, producer, "-exclude-function-list=", "exclude-func");
        }
    }
    dwarf_end(dwarf);
    return is_found;
}

bool selection_note_read(const ElfFile *file, StringList *rules)
{
    return elf_file_is_intact(file) && (read_note(file, rules) || read_flags(file, rules));
}
