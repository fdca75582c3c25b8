/* Picks the command and runs it. */
#include "cli/command.h"
#include "cli/help.h"
#include "cli/messages.h"
#include "engine/base/nearest.h"
#include "engine/base/version.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

_Noreturn void memory_exhausted(void)
{
    fputs("callsight: out of memory; narrow the work (--from, --to, --thread) or raise the limit\n",
          stderr);
    exit(EXIT_FAILED);
}

static int refuse_unknown(const char *name)
{
    Nearest nearest = {.word = name};
    nearest_offer(&nearest, "--help");
    nearest_offer(&nearest, "--version");
    for (const Command *const *command = commands; *command; command++)
        if ((*command)->group != GROUP_HIDDEN)
            nearest_offer(&nearest, (*command)->name);
    Error error;
    error_set(&error, ERROR_USAGE, "unknown %s '%s'", name[0] == '-' ? "option" : "command", name);
    if (nearest.best)
        error_hint(&error, "did you mean %s?", nearest.best);
    else
        error_hint(&error, "see `callsight --help`");
    return say_error(&error);
}

static int run_command(const char *name, char *const *words)
{
    const Command *command = command_find(name);
    if (!command)
        return refuse_unknown(name);
    Arguments arguments;
    Error error;
    int status = EXIT_SUCCESS;
    if (!arguments_parse(&arguments, command, words, &error))
        status = say_error(&error);
    else if (arguments.wants_help)
        help_print_command(stdout, command);
    else
        status = command->run(&arguments);
    arguments_free(&arguments);
    return status;
}

static bool abbreviates(const char *word, const char *option)
{
    return strlen(word) > strlen("--") && string_starts_with(option, word);
}

static int dispatch(char *const *words)
{
    const char *first = words[0];
    if (!first && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        return run_command("browse", words);
    if (string_equal(first, "help") && words[1])
        return run_command(words[1], (char *const[]){"--help", NULL});
    if (!first || !strcmp(first, "help") || abbreviates(first, "--help") || !strcmp(first, "-h")) {
        help_print_overview(stdout);
        return first ? EXIT_SUCCESS : EXIT_USAGE;
    }
    if (abbreviates(first, "--version")) {
        puts("callsight " CALLSIGHT_VERSION);
        return EXIT_SUCCESS;
    }
    return run_command(first, words + 1);
}

/* A file of ours must not take the number of a standard stream that is closed, or messages would
 * go into it. The stand-in refuses to be used, and a program that we start does not get it. */
static void hold_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    hold_closed_streams();
    signal(SIGCHLD, SIG_DFL); /* were it ignored, no child's status could be had */
    int status = dispatch(argv + (argc > 0));
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS) {
        Error error;
        error_from_errno(&error, "cannot write the output");
        return say_error(&error);
    }
    return status;
}
