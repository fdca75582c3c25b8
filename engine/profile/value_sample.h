/* A bounded sample of a function's calls with the values that they carried, to tell which value, if
 * any, sets its slow calls apart. */
#ifndef ENGINE_PROFILE_VALUE_SAMPLE_H
#define ENGINE_PROFILE_VALUE_SAMPLE_H

#include "engine/calls/notes.h"
#include "engine/profile/profile.h"

typedef struct ValueSample ValueSample;

/* Passes over a call without arguments or a zone's value. `*sample` starts as NULL. */
void value_sample_add(ValueSample **sample, const CallNotes *notes, uint64_t duration_ns,
                      bool is_finished);
void value_sample_free(ValueSample *sample);

/* NULL gives NULL. */
ValueFacts *value_sample_facts(const ValueSample *sample);
void value_facts_free(ValueFacts *facts);

#endif
