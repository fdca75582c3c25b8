/* The session's worker reads a trace in passes: one of the whole, and one within the filters.
 * What they publish is counted, since it lives as long as the last view that uses it. */
#ifndef ENGINE_SESSION_PASS_H
#define ENGINE_SESSION_PASS_H

#include "engine/profile/model.h"
#include "engine/session/session.h"

typedef struct SharedCatalog SharedCatalog;
typedef struct Figures Figures;

/* All zeros is a closed pass. */
typedef struct {
    SharedCatalog *catalog;
    Replay *replay;
    Model *model;       /* NULL once the pass is finished */
    Timeline *timeline; /* of a whole pass, until it is finished */
    bool is_whole;
    Figures *figures; /* the latest */
} Pass;

/* With a catalog of its own, and with the timeline. Ignores the filters in `options`. */
bool pass_open_whole(Pass *pass, const ReplayOptions *options, const SymbolOptions *symbols,
                     Error *error);
bool pass_open_filtered(Pass *pass, const Pass *whole, const ReplayOptions *options, Error *error);
/* Takes new figures after an advance. With `finish`, open calls end and no advance can follow. */
void pass_take_figures(Pass *pass, bool finish);
/* Of its latest figures, which it must have. */
const Profile *pass_profile(const Pass *pass);
void pass_close(Pass *pass);

/* `filtered` may be closed. */
const SessionView *pass_view(const Pass *whole, const Pass *filtered, uint64_t trace_number);

#endif
