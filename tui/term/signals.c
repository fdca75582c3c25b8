#include "tui/term/signals.h"

#include "engine/base/memory.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <termios.h>
#include <unistd.h>

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int other_signals[] = {SIGWINCH, SIGTSTP, SIGCONT, SIGPIPE};
static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

/* Handlers can reach nothing but globals. */
static struct {
    pid_t owner; /* 0 while nothing is caught; a forked child is not the owner */
    int wake;
    struct termios shell_modes;
    char screen_reset[256];
    atomic_bool came[NSIG];
    bool is_replaced[NSIG];
    struct sigaction former[NSIG];
    char crash_stack[64 * 1024];
} state;

static void note_signal(int signal_number)
{
    int saved = errno;
    state.came[signal_number] = true;
    eventfd_write(state.wake, 1);
    errno = saved;
}

static void rescue(void)
{
    if (state.owner != getpid())
        return;
    state.owner = 0;
    signal(SIGTTOU, SIG_IGN);
    if (write(STDOUT_FILENO, state.screen_reset, strlen(state.screen_reset)) >= 0)
        tcsetattr(STDIN_FILENO, TCSANOW, &state.shell_modes);
}

static void crash(int signal_number)
{
    rescue();
    sigaction(signal_number, &state.former[signal_number], NULL);
    raise(signal_number);
}

static void catch_all(const int *numbers, size_t count, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK};
    for (size_t i = 0; i < count; i++)
        state.is_replaced[numbers[i]] = !sigaction(numbers[i], &action, &state.former[numbers[i]]);
}

void signals_catch(int wake)
{
    static bool is_prepared;
    stack_t stack;
    if (!is_prepared && sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = state.crash_stack, .ss_size = sizeof state.crash_stack},
                    NULL);
    is_prepared = is_prepared || atexit(rescue) == 0;
    state.owner = getpid();
    state.wake = wake;
    tcgetattr(STDIN_FILENO, &state.shell_modes);
    catch_all(ending_signals, COUNT_OF(ending_signals), note_signal);
    catch_all(other_signals, COUNT_OF(other_signals), note_signal);
    catch_all(crash_signals, COUNT_OF(crash_signals), crash);
}

void signals_restore(void)
{
    for (int number = 1; number < NSIG; number++) {
        if (state.is_replaced[number])
            sigaction(number, &state.former[number], NULL);
        state.is_replaced[number] = false;
    }
    state.owner = 0;
}

void signals_set_screen_reset(const char *sequence)
{
    snprintf(state.screen_reset, sizeof state.screen_reset, "%s", sequence);
}

bool signals_take(int signal_number)
{
    return atomic_exchange(&state.came[signal_number], false);
}

int signals_ending(void)
{
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (state.came[ending_signals[i]])
            return ending_signals[i];
    return 0;
}

void signals_stop_self(void)
{
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    kill(0, SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
}
