/* The runtime as `callsight run` preloads it into a program that has no hooks. It asks for a plan
 * for each binary that the loader maps, and patches the hooks in. Projects do not compile this. */
#if defined(__x86_64__) && defined(__LP64__)

#define CALLSIGHT_LIBRARY
#define CALLSIGHT_PRELOAD
#define CALLSIGHT_STATIC_TLS
#define CALLSIGHT_WRAP_JUMPS
#define CALLSIGHT_WRAP_SYSTEM

#include "trace.c" // NOLINT(bugprone-suspicious-include)

#endif
