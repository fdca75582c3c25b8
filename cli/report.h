/* The options that say what to read from a trace and how to print it, and the printing itself.
 * `analyze`, `run`, `attach` and others share them. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "cli/command.h"
#include "engine/export/export.h"
#include "engine/profile/model.h"

extern const Option symbol_options[]; /* --exe, --sysroot, --addr2line */
extern const Option range_options[];  /* --from, --to, --thread, --snapshot, --subtract-overhead */
extern const Option report_options[]; /* --format, --top, --sort, --measure, --filter, --out */

/* The results point into `arguments` and at `folder`. */
SymbolOptions symbol_options_from(const Arguments *arguments);
ReplayOptions replay_options_from(const Arguments *arguments, const char *folder);
ModelOptions model_options_from(const Arguments *arguments);

/* Finds what is wrong with the three tables' options without reading a trace, so that a long run
 * is not wasted on them. */
bool report_check(const Arguments *arguments, Error *error);
/* Puts the measure that --measure names in the request, which has its profile. */
bool report_take_measure(const Arguments *arguments, ExportRequest *request, Error *error);
/* Analyzes the folder and prints the report, with progress and warnings on stderr. */
bool report_print(const Arguments *arguments, const char *folder, Error *error);
/* The same for a profile at hand. Of `source`, it sets top, order, measure, filter and progress
 * itself. */
bool report_print_profile(const Arguments *arguments, const ExportRequest *source, Error *error);
/* profile_load, with a progress line that says `label`. */
Profile *profile_load_aloud(const ReplayOptions *options, Catalog *catalog, ModelOptions model,
                            const char *label, Error *error);

#endif
