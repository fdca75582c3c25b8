/* The right to write a trace folder. Every command that writes one holds a claim on it, which is a
 * lock, and for those that replace the trace also the promise that the folder ends up with one
 * whole trace, the earlier or the new one, however the command ends.
 *
 * A small process, the janitor, keeps that promise if we are killed. Should it die with us, the
 * next command that reads or writes the folder does its work. */
#ifndef ENGINE_TRACE_WRITE_CLAIM_H
#define ENGINE_TRACE_WRITE_CLAIM_H

#include "engine/trace/probe.h"

#include <sys/types.h>

typedef enum {
    CLAIM_ADD,    /* to put files beside those that are there; such claims share a folder */
    CLAIM_JOIN,   /* likewise, but also allowed while a recording holds the folder */
    CLAIM_RECORD, /* to replace the trace by one that a program writes in place */
    CLAIM_STAGE,  /* to replace it by files that are first written to `staging` */
} ClaimKind;

/* All zeros is a closed claim. */
typedef struct {
    char *folder;
    char *staging; /* a hidden folder, for CLAIM_STAGE */
    /* A descriptor, or 0. If we die, the janitor waits until every copy of it is closed. */
    int lifeline;

    int lock, sign_of_life;
    pid_t janitor;
    bool created_folder;
} TraceClaim;

/* Creates the folder if need be. Close the claim either way. */
bool trace_claim_open(TraceClaim *claim, const char *folder, ClaimKind kind, Error *error);
/* CLAIM_RECORD: empties the folder for the program. The earlier trace is only put aside.
 * Fails while a process records into it, other than those that are `idle`. */
bool trace_claim_make_room(TraceClaim *claim, const ProcessIds *idle, Error *error);
/* CLAIM_RECORD: if the new trace has content by now, the earlier one goes and frees its space. */
void trace_claim_review(TraceClaim *claim);
bool trace_claim_has_earlier_trace(const TraceClaim *claim);
/* CLAIM_ADD, just before it is closed: whether no other claim shares the folder. */
bool trace_claim_is_last(TraceClaim *claim);
/* The staged files, or a recording with content, replace the trace. The folder stays locked. */
bool trace_claim_commit(TraceClaim *claim, Error *error);
/* Puts the earlier trace back, unless it has been replaced, and unlocks the folder. */
void trace_claim_close(TraceClaim *claim);

/* For readers: completes what a killed command left half done in the folder, if anything. */
void trace_claim_recover(const char *folder);

#endif
