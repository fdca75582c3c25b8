/* Finds the programs that were started with TRACE_ENABLE=demand, by their control segments. */
#ifndef ENGINE_RECORD_ATTACHABLES_H
#define ENGINE_RECORD_ATTACHABLES_H

#include "engine/base/text.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    char *command;
    const char *mode; /* its TRACE_MODE */
    bool has_viewer;
} Attachable;

typedef ARRAY(Attachable) Attachables;

/* This user's, by pid. */
Attachables attachables_list(void);
void attachables_free(Attachables *attachables);

typedef struct {
    int id;
    pid_t pid;
} ControlSegment;

typedef ARRAY(ControlSegment) ControlSegments;

struct trace_control;

/* Those that look like a control segment of this user's, from the outside. */
ControlSegments control_segments_list(void);
/* With the flags of shmat. NULL if it is not one after all. */
struct trace_control *control_map(ControlSegment segment, int flags);
bool control_has_viewer(const struct trace_control *control);

#endif
