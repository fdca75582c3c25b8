/* A samples file: stacks that were seen at intervals of CPU time.
 *
 * After a SideFileHeader come the records of decode/records.h. Modules, processes, threads and
 * frames are numbered as they come, and come before they are used. Times are CLOCK_MONOTONIC. */
#ifndef ENGINE_TRACE_SAMPLES_FORMAT_H
#define ENGINE_TRACE_SAMPLES_FORMAT_H

#define SIDE_MAGIC_SAMPLES "MLSAMPL"

typedef enum {
    SAMPLES_START = 1, /* time, SamplesFlag bits */
    SAMPLES_MODULE,    /* text: the build id in hex, a space, and the path */
    SAMPLES_PROCESS,   /* pid, parent's pid, time, its program's module; text: the command */
    SAMPLES_THREAD,    /* process, tid */
    SAMPLES_NAME,      /* thread; text: its name from now on */
    /* How many frames ago its caller was, or 0; module; a link address just after the start of the
     * instruction, as a return address is. */
    SAMPLES_FRAME,
    /* Thread; time since the last sample, doubled, or twice the time before it, less one; how many
     * frames ago the innermost was, from 0; the ns that it stands for. */
    SAMPLES_SAMPLE,
    SAMPLES_PERIOD, /* time, the ns of CPU time between samples from then on */
    SAMPLES_LOST,   /* the ns of CPU time for which samples were dropped */
    SAMPLES_END,    /* time */
    /* Thread; the ns that it has run, and that it has waited for a CPU, since its last such record.
     */
    SAMPLES_SCHEDULING,
    SAMPLES_MISSING, /* text: a notice of what was asked for, should the samples be the whole trace
                      */
} SamplesRecordKind;

typedef enum {
    SAMPLES_WITHOUT_KERNEL = 1 << 0, /* time in system calls was not seen */
    SAMPLES_ONLY_IN_CALLS = 1 << 1,  /* the user asked for nothing outside the timed calls */
} SamplesFlag;

/* Modules that have no record. */
enum {
    MODULE_UNKNOWN_CODE, /* mapped from no file, as a JIT's is */
    MODULE_OUR_STUBS,
    MODULE_LOST_CALLERS, /* stands for the outer frames of a stack that could not be followed */
    FIRST_RECORDED_MODULE
};

#endif
