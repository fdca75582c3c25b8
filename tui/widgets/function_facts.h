/* A function's figures, written and drawn the same way in every pane. */
#ifndef TUI_WIDGETS_FUNCTION_FACTS_H
#define TUI_WIDGETS_FUNCTION_FACTS_H

#include "engine/query/estimates.h"
#include "engine/query/shares.h"
#include "tui/browser/browser.h"

/* Marked if they are estimates, as only times can be. */
Figure format_cost(const FunctionStats *stats, Measure measure, uint64_t amount);
/* The same for an amount that includes its callees. */
Figure format_total(const FunctionStats *stats, Measure measure, uint64_t amount);
Figure format_self(const FunctionStats *stats, Measure measure);
Figure format_incl(const FunctionStats *stats, Measure measure);
/* For a column of its amounts: at most 7 letters. */
const char *measure_heading(Measure measure);
/* A word or two to show beside its name, or "". */
const char *function_note(const Profile *profile, const FunctionStats *stats);
/* "0.25", "64", "1.20M" */
Figure format_amount(double amount);
/* Of a zone with values. */
Figure format_time_per_unit(const FunctionStats *stats);
/* The thread's name, else "thread 123". */
Figure format_thread(const Profile *profile, ThreadId thread);
bool counts_calls(const Profile *profile);

/* A percentage, and a bar in the rest of the cell. */
void draw_share(Canvas cell, double share);
/* For rankings, where all shares may be small: the largest has the full bar. */
void draw_share_beside(Canvas cell, double share, double largest);
/* The name from column `x`, and a dim note on the right if there is room for both. */
void draw_name_and_note(const Browser *browser, Canvas cell, int x, FunctionId function,
                        const char *note);
/* A rule with the function's name and location. */
void draw_function_rule(const Browser *browser, Canvas row, FunctionId function);
/* "p50 29 us  p99 310 us  max 20.1 ms", or as much as fits. Returns the column after it. */
int draw_percentiles(Canvas row, const FunctionStats *stats);
void draw_latency_histogram(Canvas canvas, const FunctionStats *stats);
/* What only some functions have: estimates, waiting, time per unit, hook cost, calls that never
 * returned. */
void function_remarks(const Profile *profile, const FunctionStats *stats, StringList *remarks);
/* All of it, for browser_show_text. */
void describe_function(const Profile *profile, const FunctionStats *stats, Text *text);
/* In the place of a table that has no rows. */
void draw_no_rows(const Browser *browser, Canvas canvas);
/* As draw_explanation, with keys in the place of commands. */
void draw_problem(const Browser *browser, Canvas canvas, const char *cause, const char *next_step);

#endif
