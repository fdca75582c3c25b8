#include "cli/help.h"

enum {
    LINE_WIDTH = 80,
    OPTION_COLUMN = 28
};

static const char *command_group_title(CommandGroup group)
{
    static const char *const titles[] = {
        [GROUP_RECORD] = "Record", [GROUP_EXPLORE] = "Explore", [GROUP_SET_UP] = "Set up"};
    return titles[group];
}

char *option_synopsis(const Option *option)
{
    Text text = {0};
    if (option->letter)
        text_addf(&text, "-%c, ", option->letter);
    text_addf(&text, "--%s", option->name);
    if (option->type != OPTION_FLAG)
        text_addf(&text, " %s", option->value);
    return text_take(&text);
}

char *option_explanation(const Option *option)
{
    Text text = {0};
    text_add(&text, option->help);
    for (size_t i = 0; option->choice_at && option->choice_at(i); i++)
        text_addf(&text, "%s %s", i ? "," : ":", option->choice_at(i));
    if (option->fallback)
        text_addf(&text, " (default: %s)", option->fallback);
    return text_take(&text);
}

/* The cursor is at `indent`. Line breaks in the text, and the spaces after them, are kept. */
static void print_wrapped(FILE *out, const char *text, int indent)
{
    int column = indent;
    while (*text) {
        int spaces = (int)strspn(text, " ");
        int length = (int)strcspn(text + spaces, " \n");
        if (column > indent && column + spaces + length >= LINE_WIDTH) {
            column = fprintf(out, "\n%*s", indent, "") - 1;
            text += spaces;
            spaces = 0;
        }
        column += fprintf(out, "%.*s", spaces + length, text);
        text += spaces + length;
        if (*text == '\n' && *++text)
            column = fprintf(out, "\n%*s", indent, "") - 1;
    }
    fputc('\n', out);
}

static void print_entry(FILE *out, const char *term, const char *meaning, int column)
{
    int used = fprintf(out, "  %s", term);
    if (used + 2 > column)
        used = fprintf(out, "\n") - 1;
    fprintf(out, "%*s", column - used, "");
    print_wrapped(out, meaning, column);
}

void help_print_overview(FILE *out)
{
    fputs("usage: callsight                   open the full-screen browser\n"
          "       callsight COMMAND [options]\n\n"
          "A profiler for C and C++ that counts and times every call. In a project:\n"
          "  callsight build\n"
          "  callsight run -- PROGRAM [ARGS...]\n"
          "  callsight\n",
          out);
    for (CommandGroup group = GROUP_RECORD; group < GROUP_HIDDEN; group++) {
        fprintf(out, "\n%s:\n", command_group_title(group));
        for (const Command *const *command = commands; *command; command++)
            if ((*command)->group == group)
                print_entry(out, (*command)->name, (*command)->summary, 13);
    }
    fputs("\n`callsight COMMAND --help` lists its options; `callsight --version` the version.\n",
          out);
}

char *command_synopsis(const Command *command)
{
    return string_format("callsight %s%s%s%s", command->name,
                         command->options[0] ? " [options]" : "", command->operands ? " " : "",
                         command->operands ? command->operands : "");
}

void help_print_command(FILE *out, const Command *command)
{
    char *usage = command_synopsis(command);
    fprintf(out, "usage: %s\n\n%s.\n", usage, command->summary);
    free(usage);
    if (command->description) {
        fputc('\n', out);
        print_wrapped(out, command->description, 0);
    }
    fputs("\nOptions:\n", out);
    const Option *option;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        char *synopsis = option_synopsis(option);
        char *explanation = option_explanation(option);
        print_entry(out, synopsis, explanation, OPTION_COLUMN);
        free(synopsis);
        free(explanation);
    }
    print_entry(out, "-h, --help", "Show this help", OPTION_COLUMN);
}
