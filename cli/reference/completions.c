/* Completion scripts for bash, zsh and fish. */
#include "cli/reference/reference.h"

static char *choices_of(const Option *option)
{
    StringList choices = {0};
    option_choices(option, &choices);
    char *joined = string_list_join(&choices, " ");
    string_list_free(&choices);
    return joined;
}

static void write_bash_command(FILE *out, const Command *command)
{
    fprintf(out, "    %s)\n        case $previous in\n", command->name);
    const Option *option;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        if (option->type != OPTION_CHOICE)
            continue;
        char *choices = choices_of(option);
        fprintf(out, "        --%s) words='%s' ;;\n", option->name, choices);
        free(choices);
    }
    fputs("        *) [[ $current == -* ]] && words='--help", out);
    for (size_t i = 0; (option = command_option(command, i)); i++)
        fprintf(out, " --%s", option->name);
    fputs("' ;;\n        esac ;;\n", out);
}

void write_bash_completion(FILE *out)
{
    fputs(
        "_callsight() {\n"
        "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} words=\n"
        "    COMPREPLY=()\n"
        "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]] && return\n"
        "    case ${COMP_WORDS[1]} in\n",
        out);
    for (const Command *const *command = commands; *command; command++)
        if ((*command)->group != GROUP_HIDDEN)
            write_bash_command(out, *command);
    fputs("    esac\n    ((COMP_CWORD == 1)) && words='--help --version", out);
    for (const Command *const *command = commands; *command; command++)
        if ((*command)->group != GROUP_HIDDEN)
            fprintf(out, " %s", (*command)->name);
    fputs("'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\n"
          "complete -o default -F _callsight callsight\n",
          out);
}

/* Inside single quotes; `special` characters get a backslash. */
static void write_quoted(FILE *out, const char *text, const char *quote, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs(quote, out);
        else
            fprintf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static void write_zsh_command(FILE *out, const Command *command)
{
    fprintf(out, "%s) _arguments -S '--help[Show the help]'", command->name);
    const Option *option;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        fprintf(out, " \\\n    '*--%s%s[", option->name, option->type == OPTION_FLAG ? "" : "=");
        write_quoted(out, option->help, "'\\''", "[]:\\");
        char *choices = option->type == OPTION_CHOICE ? choices_of(option) : NULL;
        if (choices)
            fprintf(out, "]:value:(%s)'", choices);
        else if (option->type == OPTION_FLAG)
            fputs("]'", out);
        else
            fprintf(out, "]:value:%s'", option->type == OPTION_PATH ? "_files" : " ");
        free(choices);
    }
    fprintf(out, " \\\n    '%s' ;;\n",
            command->operands_are_a_command ? "*::command:_normal" : "*:file:_files");
}

void write_zsh_completion(FILE *out)
{
    fputs("#compdef callsight\nif ((CURRENT == 2)); then\n    local -a subcommands=(\n", out);
    for (const Command *const *command = commands; *command; command++) {
        if ((*command)->group == GROUP_HIDDEN)
            continue;
        fprintf(out, "        '%s:", (*command)->name);
        write_quoted(out, (*command)->summary, "'\\''", "");
        fputs("'\n", out);
    }
    fputs("    )\n    _describe command subcommands\n    return\nfi\n"
          "shift words\n((CURRENT--))\ncase $words[1] in\n",
          out);
    for (const Command *const *command = commands; *command; command++)
        if ((*command)->group != GROUP_HIDDEN)
            write_zsh_command(out, *command);
    fputs("esac\n", out);
}

static void write_fish_description(FILE *out, const char *text)
{
    fputs(" -d '", out);
    write_quoted(out, text, "\\'", "\\");
    fputs("'\n", out);
}

static void write_fish_command(FILE *out, const Command *command)
{
    fprintf(out, "complete -c callsight -n __fish_use_subcommand -f -a %s", command->name);
    write_fish_description(out, command->summary);
    const Option *option;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        fprintf(out, "complete -c callsight -n '__fish_seen_subcommand_from %s' -l %s",
                command->name, option->name);
        if (option->type != OPTION_FLAG)
            fputs(option->type == OPTION_PATH ? " -r" : " -x", out);
        if (option->type == OPTION_CHOICE) {
            char *choices = choices_of(option);
            fprintf(out, " -a '%s'", choices);
            free(choices);
        }
        write_fish_description(out, option->help);
    }
}

void write_fish_completion(FILE *out)
{
    for (const Command *const *command = commands; *command; command++)
        if ((*command)->group != GROUP_HIDDEN)
            write_fish_command(out, *command);
}
