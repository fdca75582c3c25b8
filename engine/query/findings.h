/* What a reader should know of a profile, in plain words. */
#ifndef ENGINE_QUERY_FINDINGS_H
#define ENGINE_QUERY_FINDINGS_H

#include "engine/base/regex.h"
#include "engine/profile/profile.h"

typedef enum {
    FINDING_DEADLOCK,  /* function, call: one of the waits in the circle */
    FINDING_ENDING,    /* a process crashed or failed; function: where it was, if known */
    FINDING_TRIGGER,   /* call: what made a ring save a snapshot; its depth is NO_ID */
    FINDING_SLOW_CALL, /* function, call: far slower than its peers */
    FINDING_LOCK,      /* function, call: the longest wait for a lock that caused much waiting */
    FINDING_HOT_SPOT,  /* function: the most self time, on the CPU where that is known */
    FINDING_WAITING,   /* function: the most blocked time */
    FINDING_MEMORY,    /* function: the most allocations, or the most of the peak */
    FINDING_BUSY_CPUS, /* threads often had to wait for a CPU */
    FINDING_HOOK_COST, /* function: the row with the most hook cost */
    FINDING_NOTICE,    /* a bound that was reached, a file that was skipped */
} FindingKind;

typedef struct {
    FindingKind kind;
    FunctionId function; /* or NO_ID */
    CallRef call;        /* its thread is NO_ID if there is none */
    /* For a slow call, a hot spot and waiting, the words that follow the function's name, which
     * front ends shorten to fit: "takes 61.5% of the time". Otherwise a whole sentence. */
    char *text;
    bool follows_name;
} Finding;

typedef ARRAY(Finding) FindingList;

/* In the order of FindingKind, but a call that was slow only for want of a CPU comes late. They
 * follow from the profile alone, so every front end has the same. With a filter, those that follow
 * a function's name are kept only if it matches. */
FindingList query_findings(const Profile *profile, Regex *filter);
/* The whole sentence, with the function called `name`. The caller frees it. */
char *finding_sentence(const Finding *finding, const char *name);
/* The same with the function's full name. */
char *finding_full_sentence(const Profile *profile, const Finding *finding);
/* "snapshot 1 at 1.20 s: request took 20.1 ms". The caller frees it. */
char *trigger_sentence(const TraceSnapshot *snapshot);
/* Whether query_notices has it too. */
bool finding_is_notice(const Finding *finding);
/* "slow_call", for scripts. */
const char *finding_kind_name(FindingKind kind);
void findings_free(FindingList *findings);

/* Adds the lines that go above every report: bounds, bad endings, and high hook cost. */
void query_notices(const Profile *profile, StringList *notices);

#endif
