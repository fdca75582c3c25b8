/* Has the kernel keep the commands of a build to their write rules. */
#ifndef ENGINE_BUILD_FENCE_H
#define ENGINE_BUILD_FENCE_H

#include "engine/compile/write_rules.h"

/* Strongest first. */
typedef enum {
    FENCE_MOUNTS,   /* a write fails with "Read-only file system" */
    FENCE_LANDLOCK, /* it fails with "Permission denied"; modes and times can still be changed */
    FENCE_NONE,     /* only the launcher checks its outputs */
} FenceKind;

typedef struct {
    FenceKind kind;
    WriteRules rules;
    int *trees; /* one descriptor a rule, for the child to fill */
    int ruleset;
    char *user_map, *group_map;
} Fence;

/* Takes over the rules, and finds by trial what this kernel lets this user do. */
Fence *fence_create(WriteRules *rules);
/* NULL is fine. */
void fence_free(Fence *fence);

/* For a child between fork and exec: it does not allocate, and fails with errno set. */
bool fence_enter(Fence *fence);
/* Whether new files can be created in that folder. */
bool fence_leaves_open(const Fence *fence, const char *folder);

#endif
