/* Traces written as short scripts, for tests of the matcher, the model and the queries. */
#ifndef TESTS_UNIT_PROFILE_SUPPORT_H
#define TESTS_UNIT_PROFILE_SUPPORT_H

#include "engine/profile/model.h"
#include "engine/trace/write/writer.h"
#include "tests/support/support.h"

/* Words, apart by spaces:
 *   +f enters f      - exits          ^f inherits f    !N abandons N calls
 *   N waits N ns     ~N waits N ns, blocked            @N switches to stack N
 *   %N waits N ns, preempted
 *   =N gives the zone a value         #N ends a counted call's counter at N
 *   tN goes on in thread N, named worker-N, from time 0 */
void write_script(const char *script, double hook_ns);
/* Of the folder "traces", for browsing; `options` may be NULL. It lives until the test ends. */
const Profile *load_profile(const ReplayOptions *options);
const Profile *profile_of(const char *script);

FunctionId id_named(const Profile *profile, const char *name);
const FunctionStats *stats_named(const Profile *profile, const char *name);

#endif
