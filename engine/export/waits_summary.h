/* Waits, locks and deadlocks in the text and JSON reports. `top` is the most rows, or 0 for all. */
#ifndef ENGINE_EXPORT_WAITS_SUMMARY_H
#define ENGINE_EXPORT_WAITS_SUMMARY_H

#include "engine/base/json_writer.h"
#include "engine/query/waits.h"

void waits_write_text(FILE *out, const Profile *profile, size_t top);
/* The members "waits", "locks" and "deadlocks". */
void waits_write_json(JsonWriter *json, const Profile *profile, size_t top);
/* The member "wait" of a single call, if it has one. */
void wait_cause_write_json(JsonWriter *json, const Profile *profile, const WaitCause *cause);

#endif
