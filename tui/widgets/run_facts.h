/* A run of the history, written the same way wherever it is listed. */
#ifndef TUI_WIDGETS_RUN_FACTS_H
#define TUI_WIDGETS_RUN_FACTS_H

#include "engine/project/history.h"

/* "Dec  3 14:05" */
Figure format_run_time(const HistoryEntry *run);
/* Without the folder of its program. */
const char *run_short_command(const HistoryEntry *run);
/* "failed (1), 5 repeats, pinned", or "". The caller frees it. */
char *run_remarks(const HistoryEntry *run);

#endif
