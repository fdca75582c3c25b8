#include "engine/compile/assembler/entry_room.h"

#include "engine/compile/assembler/assembly.h"
#include "engine/symbols/hook_sites.h"

/* GCC writes the call after a label on the same line. A nested function has a push before it. */
static bool is_entry_hook(const AssemblyLine *line, const char *text)
{
    return line->kind == LINE_LABEL && !line->is_inline && string_equal(line->word, "1") &&
           memmem(text + line->start, line->end - line->start, "__fentry__",
                  strlen("__fentry__")) &&
           !string_equal(line[-1].last, "%r10");
}

bool entry_rooms_add(const char *text, Text *result)
{
    if (!strstr(text, "__fentry__"))
        return false;
    Text room = {0};
    for (size_t i = 0; i < TRACE_ROOM_SIZE; i++)
        text_addf(&room, "%s%u", i ? "," : "\t.byte ", (unsigned char)TRACE_ROOM[i]);
    Assembly assembly;
    assembly_read(&assembly, text);
    size_t copied = 0;
    for (size_t i = 1; i < assembly.lines.count; i++) {
        const AssemblyLine *line = &assembly.lines.items[i];
        if (!is_entry_hook(line, text))
            continue;
        text_add_bytes(result, text + copied, line->start - copied);
        text_addf(result, "%s\n", room.data);
        copied = line->start;
    }
    if (copied)
        text_add(result, text + copied);
    assembly_free(&assembly);
    text_free(&room);
    return copied;
}
