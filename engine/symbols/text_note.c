/* libelf would rewrite the whole file to add a section. Here the note, a longer table of section
 * names and a longer table of sections are appended, and only then does the header point to them,
 * so a write that fails leaves a binary that works. */
#include "engine/symbols/text_note.h"

#include <fcntl.h>
#include <unistd.h>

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

static size_t add_note(const ElfFile *file, Text *tail, const char *owner, const StringList *lines)
{
    char *text = string_list_join(lines, "\n");
    size_t size = strlen(text);
    char header[sizeof(GElf_Nhdr)] = {0};
    PUT(file, header, Nhdr, n_namesz, strlen(owner) + 1);
    PUT(file, header, Nhdr, n_descsz, size);
    add_aligned(tail, header, sizeof header);
    text_add_bytes(tail, owner, strlen(owner));
    text_add_bytes(tail, "\0\0\0", 4 - strlen(owner) % 4);
    text_add_bytes(tail, text, size);
    text_add_bytes(tail, "\0\0\0", -size % 4);
    free(text);
    return tail->length;
}

static bool append_note(const ElfFile *file, int fd, const char *owner, const StringList *lines)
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
    size_t start = size + -size % 8, note_size = add_note(file, &tail, owner, lines);
    size_t names_at = add_aligned(&tail, image + names.sh_offset, names.sh_size);
    text_addf(&tail, ".note.%s", owner);
    text_add_char(&tail, '\0');
    size_t names_size = tail.length - names_at;
    size_t table_at = add_aligned(&tail, image + old->e_shoff, table_size);
    char *names_entry = tail.data + table_at + (size_t)old->e_shstrndx * old->e_shentsize;
    PUT(file, names_entry, Shdr, sh_offset, start + names_at);
    PUT(file, names_entry, Shdr, sh_size, names_size);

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

bool text_note_write(const char *path, const char *owner, const StringList *lines, Error *error)
{
    ElfFile *file = elf_file_open(path, NULL);
    if (!file)
        return true;
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && append_note(file, fd, owner, lines)) ||
              error_from_errno(error, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    elf_file_close(file);
    return ok;
}

bool text_note_read(const ElfFile *file, const char *owner, StringList *lines)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, SHT_NOTE, &header));) {
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Nhdr note;
        size_t owner_at, text_at;
        if (!data || !gelf_getnote(data, 0, &note, &owner_at, &text_at) ||
            note.n_namesz != strlen(owner) + 1 ||
            memcmp((char *)data->d_buf + owner_at, owner, strlen(owner) + 1) != 0)
            continue;
        char *text = string_copy_bytes((char *)data->d_buf + text_at, note.n_descsz);
        string_list_split(lines, text, "\n");
        free(text);
        return true;
    }
    return false;
}
