/* One small trace with every kind of event and with hostile names. The tests of the exports and
 * those of tests/interop share it. In microseconds:
 *
 *     thread "main"    main        0 to 1000, never returns
 *                        parse     10 calls of 40, from 100, one every 50
 *                          leaf    10 in each, with 7 page faults
 *                        decode    a zone from 700 to 800, with a value and text
 *                        HOSTILE   800 to 900
 *     hostile name     worker      200 to 500
 *                        leaf      another function of that name, 300 to 400
 *
 * The main set has frames of 300 and 350, marked by both threads, and the set "audio" one of 20. */
#ifndef TESTS_CLI_EXPORT_FIXTURE_H
#define TESTS_CLI_EXPORT_FIXTURE_H

#include "engine/base/error.h"

#define HOSTILE_NAME "=1+1,\"</script><img src=x onerror=alert(1)>&amp;]]>{{style}}\\"

bool export_fixture_write(const char *folder, Error *error);

#endif
