#include "cli/reference/reference.h"

static const struct {
    const char *name;
    void (*write)(FILE *out);
} documents[] = {
    {"markdown", write_markdown_reference}, {"man", write_man_page},
    {"bash", write_bash_completion},        {"zsh", write_zsh_completion},
    {"fish", write_fish_completion},
};

static const char *document_at(size_t index)
{
    return index < COUNT_OF(documents) ? documents[index].name : NULL;
}

static const Option options[] = {
    {"format", OPTION_CHOICE, "FORMAT", "What to print", "markdown", 0, document_at},
    {0},
};

static int print_reference(const Arguments *arguments)
{
    for (size_t i = 0; i < COUNT_OF(documents); i++)
        if (strcmp(documents[i].name, argument_text(arguments, "format")) == 0)
            documents[i].write(stdout);
    return EXIT_SUCCESS;
}

const Command command_reference = {
    .name = "reference",
    .group = GROUP_HIDDEN,
    .summary = "Print the command reference, the man page or a shell's completions",
    .options = {options},
    .run = print_reference,
};
