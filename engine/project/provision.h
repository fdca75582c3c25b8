/* Installs a checked copy of Universal Ctags under $CALLSIGHT_HOME. Nothing is downloaded: the copy
 * is the bundle that `make install` leaves in PREFIX/libexec/callsight, or a file of the user's. */
#ifndef ENGINE_PROJECT_PROVISION_H
#define ENGINE_PROJECT_PROVISION_H

#include "engine/base/error.h"

typedef struct {
    bool force;                /* also if there already is a ctags */
    const char *from, *sha256; /* both or neither */
} ProvisionOptions;

typedef enum {
    PROVISION_SYSTEM_HAS_ONE,
    PROVISION_ALREADY_DONE,
    PROVISION_INSTALLED,
    PROVISION_NO_BUNDLE,
} ProvisionOutcome;

typedef struct {
    ProvisionOutcome outcome;
    char *source; /* the file that was copied, or where the bundle would be */
    char *ctags;  /* the one that scans now use; NULL for the built-in scanner */
} ProvisionResult;

/* A wrong checksum or a failed test run changes nothing. `result->ctags` is set, and the result
 * must be freed, either way. */
bool provision_ctags(ProvisionOptions options, ProvisionResult *result, Error *error);
void provision_result_free(ProvisionResult *result);

#endif
