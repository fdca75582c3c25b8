#include "cli/reference/reference.h"

#include "engine/base/version.h"

/* A line of roff text that no character of `text` can turn into a request. */
static void write_text(FILE *out, const char *text)
{
    fputs("\\&", out);
    for (; *text; text++) {
        if (*text == '\n')
            fputs(text[1] == '\n' ? "\n.sp" : "\n.br\n\\&", out);
        else if (*text == '-' || *text == '\\')
            fputs(*text == '-' ? "\\-" : "\\e", out);
        else
            fputc(*text, out);
    }
    fputc('\n', out);
}

static void write_entry(FILE *out, const char *term, const char *meaning)
{
    fputs(".TP\n.B ", out);
    write_text(out, term);
    write_text(out, meaning);
}

static void write_command(FILE *out, const Command *command)
{
    char *usage = command_synopsis(command);
    fputs(".SS ", out);
    write_text(out, usage);
    free(usage);
    char *about =
        string_format("%s. %s", command->summary, command->description ? command->description : "");
    write_text(out, about);
    free(about);
    const Option *option;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        char *synopsis = option_synopsis(option);
        char *explanation = option_explanation(option);
        write_entry(out, synopsis, explanation);
        free(synopsis);
        free(explanation);
    }
}

void write_man_page(FILE *out)
{
    fputs(".TH CALLSIGHT 1 \"\" \"callsight " CALLSIGHT_VERSION "\" \"User Commands\"\n"
          ".SH NAME\ncallsight \\- profile C and C++ programs in a terminal\n"
          ".SH SYNOPSIS\n.B callsight\n.br\n.B callsight\n.I COMMAND\n.RI [ options ]\n"
          ".SH DESCRIPTION\n",
          out);
    write_text(out, "callsight counts and times every call of a program. With no arguments it "
                    "opens a full-screen browser, in which a project is set up, built, run and "
                    "explored; ? lists its keys. The commands do the same for scripts:\n\n"
                    "  callsight build\n  callsight run -- PROGRAM [ARGS...]\n"
                    "  callsight analyze --format tree");
    fputs(".SH COMMANDS\n", out);
    for (CommandGroup group = GROUP_RECORD; group < GROUP_HIDDEN; group++)
        for (const Command *const *command = commands; *command; command++)
            if ((*command)->group == group)
                write_command(out, *command);
    fputs(".SH FILES\n", out);
    write_entry(out, "trace.config", "Which functions get hooks and counters.");
    write_entry(out, "traces/", "The latest run.");
    write_entry(out, ".callsight/", "The project's instrumented build, settings and run history.");
    write_entry(out, "$CALLSIGHT_HOME", "Compiled runtimes and ctags; ~/.callsight by default.");
    write_entry(out, "$XDG_CONFIG_HOME/callsight/", "Your themes and keymaps.");
    fputs(".SH SEE ALSO\n", out);
    write_text(out, "The manual, in share/doc/callsight under the installation prefix. Its page "
                    "reference.md lists the TRACE_* variables of a traced program.");
}
