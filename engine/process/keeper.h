/* The small process between us and a job's program. Private to jobs.
 *
 * The keeper leads the job's process group, so that the program does not, and may call setsid or
 * setpgid as it could from a script. It adopts the program's orphans, so all that the program
 * starts stays below it, in whatever group or session. It reports how the program fares, and each
 * Ctrl-C, which the terminal sends to that group alone. If we die, it stops everything below it. */
#ifndef ENGINE_PROCESS_KEEPER_H
#define ENGINE_PROCESS_KEEPER_H

#include "engine/base/units.h"
#include "engine/process/job.h"

#include <sys/resource.h>

/* A process in uninterruptible sleep outlasts even SIGKILL. */
#define KILL_PATIENCE_NS (2 * NS_PER_S)

typedef struct {
    pid_t pid;     /* also the job's process group */
    pid_t program; /* the job's first process */
    int socket;    /* readable when there is a report */
} Keeper;

typedef enum {
    REPORT_STARTED,     /* value: the program's pid, or minus errno */
    REPORT_INTERRUPTED, /* by Ctrl-C */
    REPORT_STOPPED,     /* value: the signal that stopped the program */
    REPORT_EXITED,      /* value: the program's status from wait */
    REPORT_EMPTY,       /* nothing is left below the keeper */
    REPORT_GONE,        /* somebody killed the keeper */
} ReportKind;

typedef struct {
    ReportKind kind;
    int value;
    uint64_t time_ns;
    struct rusage usage; /* with REPORT_EXITED */
} KeeperReport;

/* As fork: it returns 0 in the program's process, which has every signal blocked, and that
 * process's id here, or -1 with errno set. */
pid_t keeper_fork(Keeper *keeper, const JobOptions *options);
/* False if there is none for now. */
bool keeper_take_report(const Keeper *keeper, KeeperReport *report);

/* A daemon is a process that the program started, and that has a session of its own. */
typedef struct {
    pid_t member, daemon; /* one of each that runs, or 0 */
} KeeperCensus;

/* Signals all that is below the keeper, and says what it found. Signal 0 only looks. */
KeeperCensus keeper_signal(const Keeper *keeper, int number, bool spares_daemons);
/* Ends the keeper, and leaves the rest alone. */
void keeper_dismiss(Keeper *keeper);

#endif
