/* The source lines where samples found CPU time. */
#ifndef ENGINE_QUERY_LINES_H
#define ENGINE_QUERY_LINES_H

#include "engine/base/regex.h"
#include "engine/profile/profile.h"

typedef ARRAY(const LineStats *) LineList;

/* Costliest first. The filter is on the function's name. Free the result with
 * ARRAY_FREE. */
LineList query_lines(const Profile *profile, Regex *filter);

#endif
