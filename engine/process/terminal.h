/* Lends our terminal to a job's process group, as a shell does, and catches the signals that would
 * end us meanwhile. Private to jobs. */
#ifndef ENGINE_PROCESS_TERMINAL_H
#define ENGINE_PROCESS_TERMINAL_H

#include <signal.h>
#include <stdbool.h>
#include <termios.h>

typedef struct {
    int device;  /* -1 if we have no terminal */
    int signals; /* a signalfd */
    pid_t group;
    bool is_open, is_wanted, has_modes;
    struct termios modes;
    sigset_t mask_before;
} TerminalLoan;

void terminal_loan_open(TerminalLoan *loan, pid_t group);
/* The program has moved to another group, which is the job's from now on. Returns false if it has
 * taken the terminal there itself, as a shell does. */
bool terminal_loan_follow(TerminalLoan *loan, pid_t group);
/* Takes the terminal back. A program that was killed could not restore its modes itself. */
void terminal_loan_close(TerminalLoan *loan, bool restore_modes);
/* Answers a stop of the job by that signal. After Ctrl-Z it returns once we are continued. */
void terminal_loan_job_stopped(TerminalLoan *loan, int signal);

#endif
