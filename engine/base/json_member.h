/* Reading JSON is cJSON's job. This only gives its commonest call a short name. */
#ifndef ENGINE_BASE_JSON_MEMBER_H
#define ENGINE_BASE_JSON_MEMBER_H

#include <cjson/cJSON.h>

/* NULL if there is none, also where `object` is NULL or no object. */
static inline const cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

#endif
