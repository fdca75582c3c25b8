/* The command table. The Makefile lists cli/commands/ in commands.def. */
#include "cli/command.h"

#define ENTRY(name) extern const Command command_##name;
#include "commands.def"
#undef ENTRY

const Command *const commands[] = {
#define ENTRY(name) &command_##name,
#include "commands.def"
    NULL,
};

const Command *command_find(const char *name)
{
    for (const Command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}
