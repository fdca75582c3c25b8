#include "engine/symbols/selection_note.h"

#include "engine/symbols/debug_entries.h"
#include "engine/symbols/hookless.h"
#include "engine/symbols/text_note.h"

#define NOTE_OWNER "callsight.selection"

bool selection_note_write(const char *path, const StringList *rules, Error *error)
{
    return text_note_write(path, NOTE_OWNER, rules, error);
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
    Dwarf *dwarf = elf_file_open_dwarf(file);
    bool is_found = false;
    for (UnitWalk walk = {dwarf}; !is_found && unit_walk_next(&walk);) {
        const char *producer = unit_producer(&walk.root);
        /* The launcher's own flag: such a binary had a note, or is older than the notes. */
        is_found = strstr(producer, " -finstrument-functions") && !strstr(producer, SELECTION_MARK);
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
    return elf_file_is_intact(file) &&
           (text_note_read(file, NOTE_OWNER, rules) || read_flags(file, rules));
}
