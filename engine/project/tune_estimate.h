/* What a hook costs, and how long a traced run would have taken without hooks.
 *
 * Where hooks take nine tenths of a run, an error of a tenth in their cost is as large as the
 * program's own time. So time that hooks could explain is never counted as the program's, and the
 * estimate errs towards a short run, and so towards a budget that holds. */
#ifndef ENGINE_PROJECT_TUNE_ESTIMATE_H
#define ENGINE_PROJECT_TUNE_ESTIMATE_H

#include "engine/profile/profile.h"

double estimate_hook_ns(const Profile *profile);
/* Summed over the threads that make the calls. At least 1. */
uint64_t estimate_untraced_ns(const Profile *profile);

#endif
