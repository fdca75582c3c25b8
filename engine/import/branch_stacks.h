/* Rebuilds the calls of each thread from the branches that it took. */
#ifndef ENGINE_IMPORT_BRANCH_STACKS_H
#define ENGINE_IMPORT_BRANCH_STACKS_H

#include "engine/import/importer.h"

typedef enum {
    BRANCH_JUMP,
    BRANCH_CALL,
    BRANCH_RETURN,
    BRANCH_INTERRUPT, /* or system call */
    BRANCH_INTERRUPT_RETURN,
    BRANCH_TRACE_START, /* has no `from` */
    BRANCH_TRACE_END,   /* has no `to` */
    BRANCH_ERROR,       /* has neither: the decoder lost its way */
} BranchKind;

typedef struct {
    uint64_t address;
    uint32_t function;
    bool is_start, is_inside; /* of the function; neither where the offset is unknown */
    bool is_in_kernel;
} BranchEnd;

typedef struct {
    BranchKind kind;
    uint32_t thread;
    uint64_t time_ns;
    BranchEnd from, to;
} TakenBranch;

/* Start as `BranchStacks stacks = {importer};`. */
typedef struct {
    Importer *importer;
    uint64_t calls, tail_calls, gaps;
    ARRAY(struct BranchThread) threads;
} BranchStacks;

void branch_stacks_take(BranchStacks *stacks, const TakenBranch *branch);
/* Opens the trace and writes the calls, then frees what the stacks hold. */
void branch_stacks_finish(BranchStacks *stacks);

#endif
