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

const Option *command_option(const Command *command, size_t index)
{
    for (size_t i = 0; i < MAX_OPTION_TABLES && command->options[i]; i++)
        for (const Option *option = command->options[i]; option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}
