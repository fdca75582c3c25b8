/* The callsight runtime: the hooks that an instrumented program calls, and all that is behind
 * them. Compile this one file and link it into each program and shared library:
 *
 *     cc -O2 -fPIC -fno-lto -fno-stack-protector -c trace.c
 *
 * It needs libc alone, and does nothing unless TRACE_ENABLE=1 is in the environment. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#endif
#undef _FORTIFY_SOURCE

#include "all.h"
