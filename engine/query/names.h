/* Short names for narrow columns. C++ names lose their template arguments and parameters, but two
 * functions of a profile never get the same name: those that would keep what tells them apart. */
#ifndef ENGINE_QUERY_NAMES_H
#define ENGINE_QUERY_NAMES_H

#include "engine/profile/profile.h"

typedef struct ShortNames ShortNames;

/* Never changes afterwards. It refers to the catalog's strings, but not to the profile. */
ShortNames *short_names_create(const Profile *profile);
void short_names_free(ShortNames *names);
/* "" for a function that has no part in the profile. */
const char *short_name(const ShortNames *names, FunctionId function);

/* For cutting a short name further: no other one starts with its first `head` bytes, or ends with
 * its last `tail` bytes. Either is SIZE_MAX if no part is enough. */
typedef struct {
    size_t head, tail;
} DistinctParts;

DistinctParts short_name_distinct_parts(const ShortNames *names, FunctionId function);

/* One name alone, as short as it gets: "Router::match<…>". The result is the caller's. */
char *name_shortened(const char *name);
/* With template arguments to that depth, and parameters if asked for, both without scopes. */
char *name_abridged(const char *name, int template_depth, bool with_parameters);

/* A number, never 0, that stands for a function across runs and rebuilds, as its id cannot. */
uint64_t function_key(const Function *function);
/* NO_ID if the profile has no such function. */
FunctionId function_with_key(const Profile *profile, uint64_t key);

#endif
