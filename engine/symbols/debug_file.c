/* Finds split debug files where GDB does: by build id, then by the name in .gnu_debuglink. */
#include "engine/base/files.h"
#include "engine/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

static ElfFile *open_by_build_id_under(const char *root, const char *build_id)
{
    char *path =
        string_format("%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root, build_id, build_id + 2);
    ElfFile *file = elf_file_open(path, NULL);
    free(path);
    if (file && string_equal(file->build_id, build_id))
        return file;
    elf_file_close(file);
    return NULL;
}

ElfFile *debug_file_by_build_id(const char *build_id, const char *sysroot)
{
    if (strlen(build_id) <= 2)
        return NULL;
    ElfFile *file = sysroot ? open_by_build_id_under(sysroot, build_id) : NULL;
    return file ? file : open_by_build_id_under("", build_id);
}

static bool belongs_to(const ElfFile *candidate, const ElfFile *file, uint32_t checksum)
{
    if (candidate->opened_as.st_ino == file->opened_as.st_ino &&
        candidate->opened_as.st_dev == file->opened_as.st_dev)
        return false;
    if (*file->build_id)
        return string_equal(candidate->build_id, file->build_id);
    size_t size = 0;
    const char *image = elf_rawfile(candidate->elf, &size);
    return image && crc32_z(0, (const Bytef *)image, size) == checksum;
}

static void list_linked_paths(const char *folder, const char *link, const char *sysroot,
                              StringList *paths)
{
    string_list_addf(paths, "%s/%s", folder, link);
    string_list_addf(paths, "%s/.debug/%s", folder, link);
    char *root = sysroot ? realpath(sysroot, NULL) : NULL;
    if (root) {
        const char *on_device = string_starts_with(folder, root) ? folder + strlen(root) : folder;
        string_list_addf(paths, "%s" DEBUG_ROOT "/%s/%s", root, on_device, link);
    }
    string_list_addf(paths, DEBUG_ROOT "%s/%s", folder, link);
    free(root);
}

static ElfFile *debug_file_by_link(const ElfFile *file, const char *sysroot)
{
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &checksum);
    char *real_path = link ? realpath(file->path, NULL) : NULL;
    if (!real_path)
        return NULL;
    char *folder = path_folder(real_path);
    StringList paths = {0};
    list_linked_paths(folder, link, sysroot, &paths);
    ElfFile *found = NULL;
    for (size_t i = 0; !found && i < paths.count; i++) {
        ElfFile *candidate = elf_file_open(paths.items[i], NULL);
        if (candidate && belongs_to(candidate, file, checksum))
            found = candidate;
        else
            elf_file_close(candidate);
    }
    string_list_free(&paths);
    free(folder);
    free(real_path);
    return found;
}

ElfFile *debug_file_for(const ElfFile *file, const char *sysroot)
{
    ElfFile *found = debug_file_by_build_id(file->build_id, sysroot);
    return found ? found : debug_file_by_link(file, sysroot);
}
