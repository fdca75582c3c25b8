#include "cli/reference/reference.h"

static void write_cell(FILE *out, char *text)
{
    for (const char *at = text; *at; at++)
        fprintf(out, "%s%c", *at == '|' ? "\\" : "", *at);
    free(text);
}

/* Indented lines are examples or lists whose layout matters. */
static void write_description(FILE *out, const char *text)
{
    bool in_block = false;
    while (*text) {
        int length = (int)strcspn(text, "\n");
        if (in_block != (text[0] == ' '))
            fputs("```\n", out);
        in_block = text[0] == ' ';
        fprintf(out, "%.*s\n", length, text);
        text += length + (text[length] == '\n');
    }
    fputs(in_block ? "```\n" : "", out);
}

static void write_command(FILE *out, const Command *command)
{
    char *usage = command_synopsis(command);
    fprintf(out, "\n## %s\n\n    %s\n\n%s.\n", command->name, usage, command->summary);
    free(usage);
    if (command->description)
        write_description(out, command->description);
    const Option *option;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        fputs(i ? "| `" : "\n| Option | Meaning |\n|---|---|\n| `", out);
        write_cell(out, option_synopsis(option));
        fputs("` | ", out);
        write_cell(out, option_explanation(option));
        fputs(" |\n", out);
    }
}

void write_markdown_reference(FILE *out)
{
    fputs(
        "# Commands\n\n<!-- Made by `make docs` from the command table. -->\n\n"
        "`callsight` alone opens [the browser](reference.md#the-browser). A command exits with 0 "
        "on success, 1 "
        "on failure\nand 2 for a wrong command line, unless it says otherwise below.\n\n"
        "An option may be shortened to any start that no other option of its command shares: "
        "`--func` for\n`--function`. A full name always wins, so `--to` never means `--top`. Write "
        "names in full in scripts,\nsince a new option can make a start ambiguous.\n\n"
        "| Command | Does |\n|---|---|\n",
        out);
    for (CommandGroup group = GROUP_RECORD; group < GROUP_HIDDEN; group++)
        for (const Command *const *command = commands; *command; command++)
            if ((*command)->group == group)
                fprintf(out, "| [%s](#%s) | %s |\n", (*command)->name, (*command)->name,
                        (*command)->summary);
    for (const Command *const *command = commands; *command; command++)
        if ((*command)->group != GROUP_HIDDEN)
            write_command(out, *command);
}
