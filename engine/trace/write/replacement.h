/* The steps by which one trace replaces another on disk. Private to claims, which hold the lock.
 *
 * A trace is many files, so no single rename can replace it. Instead, every step leaves a state
 * that can be read off the hidden folder `.earlier-trace`, and from each state `replacement_settle`
 * leads to one whole trace and no hidden folder. It may itself be interrupted and repeated.
 *
 *   In the hidden folder   The trace files of the folder itself     Settling keeps
 *   no marker              are those of the earlier trace           the earlier trace
 *   `aside`                are being recorded                       the new one if it has content
 *   `aside` and `new/`     are joined by those in `new/`            the new one
 *   `replaced`             are the new trace                        the new one */
#ifndef ENGINE_TRACE_WRITE_REPLACEMENT_H
#define ENGINE_TRACE_WRITE_REPLACEMENT_H

#include "engine/base/error.h"

#define REPLACEMENT_FOLDER ".earlier-trace"
#define REPLACEMENT_STAGING REPLACEMENT_FOLDER "/new"

/* Moves the trace into the hidden folder, which must exist. With staged files, this commits. */
bool replacement_put_aside(const char *folder, Error *error);
bool replacement_has_earlier_trace(const char *folder);
/* Whether settling would keep what is being recorded. */
bool replacement_recording_wins(const char *folder);
bool replacement_settle(const char *folder, Error *error);

#endif
