#include "engine/process/terminal.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static bool in_foreground(const TerminalLoan *loan, pid_t group)
{
    return loan->device >= 0 && tcgetpgrp(loan->device) == group;
}

static bool lend(TerminalLoan *loan)
{
    if (!loan->is_wanted || !in_foreground(loan, getpgrp()))
        return false;
    if (!loan->has_modes)
        loan->has_modes = tcgetattr(loan->device, &loan->modes) == 0;
    return tcsetpgrp(loan->device, loan->group) == 0;
}

/* The job may have passed the terminal on to a group of its own, and been killed since. */
static bool take_back(const TerminalLoan *loan)
{
    pid_t holder = loan->has_modes ? tcgetpgrp(loan->device) : -1;
    return holder > 0 && (holder == loan->group || kill(-holder, 0) != 0) &&
           tcsetpgrp(loan->device, getpgrp()) == 0;
}

static void add_unless_ignored(sigset_t *set, int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaddset(set, number);
}

void terminal_loan_open(TerminalLoan *loan, pid_t group)
{
    *loan = (TerminalLoan){.group = group, .is_open = true};
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    add_unless_ignored(&caught, SIGHUP);
    add_unless_ignored(&caught, SIGTSTP);
    loan->signals = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
    sigaddset(&caught, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &caught, &loan->mask_before);
    loan->device = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    /* A pager or script beside us may need the terminal: there, the job gets it when it asks. */
    loan->is_wanted = isatty(STDIN_FILENO) && !is_pipe(STDOUT_FILENO) && !is_pipe(STDERR_FILENO);
    lend(loan);
}

bool terminal_loan_follow(TerminalLoan *loan, pid_t group)
{
    bool was_taken = in_foreground(loan, group);
    if (in_foreground(loan, loan->group))
        tcsetpgrp(loan->device, group);
    loan->group = group;
    return !was_taken;
}

void terminal_loan_close(TerminalLoan *loan, bool restore_modes)
{
    if (!loan->is_open)
        return;
    if (take_back(loan) && restore_modes)
        tcsetattr(loan->device, TCSANOW, &loan->modes);
    if (loan->device >= 0)
        close(loan->device);
    if (loan->signals >= 0)
        close(loan->signals);
    pthread_sigmask(SIG_SETMASK, &loan->mask_before, NULL);
    loan->is_open = false;
}

static void suspend_ourselves(int signal)
{
    sigset_t stop, before;
    sigemptyset(&stop);
    sigaddset(&stop, signal);
    pthread_sigmask(SIG_UNBLOCK, &stop, &before);
    kill(0, signal);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void terminal_loan_job_stopped(TerminalLoan *loan, int signal)
{
    /* Whoever sent SIGSTOP will also continue it. */
    if (signal == SIGSTOP || loan->device < 0)
        return;
    if (signal != SIGTSTP)
        loan->is_wanted = true;
    if (signal == SIGTSTP || !(in_foreground(loan, loan->group) || lend(loan))) {
        take_back(loan);
        suspend_ourselves(signal);
        lend(loan);
    }
    kill(-loan->group, SIGCONT);
}
