/* What a reader should know of a profile, in plain words. */
#ifndef ENGINE_QUERY_FINDINGS_H
#define ENGINE_QUERY_FINDINGS_H

#include "engine/profile/profile.h"
#include "engine/timeline/index.h"

typedef enum {
    FINDING_ENDING,    /* a process crashed or failed; function: where it was, if known */
    FINDING_SLOW_CALL, /* function, call: far slower than its peers. Needs for_browsing */
    FINDING_HOT_SPOT,  /* function: the most self time, on the CPU where that is known */
    FINDING_WAITING,   /* function: the most blocked time */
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

/* In the order of FindingKind. */
FindingList query_findings(const Profile *profile);
/* The same, but a slow call that mostly waited says so. Preempted ones tell of the machine and not
 * of the program, so only one is listed, last. `timeline` may be NULL. */
FindingList query_findings_with(const Profile *profile, Timeline *timeline);
void findings_free(FindingList *findings);

/* Adds the lines that go above every report: bounds, bad endings, and high hook cost. */
void query_notices(const Profile *profile, StringList *notices);

#endif
