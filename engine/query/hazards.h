/* Deaths that callsight itself may have caused. */
#ifndef ENGINE_QUERY_HAZARDS_H
#define ENGINE_QUERY_HAZARDS_H

#include "engine/profile/profile.h"

/* Adds a sentence for each kind, with the way out. */
void query_hazards(const Profile *profile, StringList *notices);

#endif
