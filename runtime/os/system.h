/* What the runtime takes from libc and the compiler. It must also compile as C89 with GNU
 * extensions, so no part declares a variable in a `for` or uses a line comment. */
#ifndef CALLSIGHT_OS_SYSTEM_H
#define CALLSIGHT_OS_SYSTEM_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "../format.h"

/* No function has hooks of its own, even if this file is compiled with the project's flags. All lie
 * in one section, by which samples are known to be ours. */
#define UNTRACED __attribute__((no_instrument_function, section(TRACE_CODE_SECTION)))
#define PUSH_CODE_SECTION ".pushsection " TRACE_CODE_SECTION ", \"ax\", %progbits\n"
#define INTERNAL static UNTRACED
#define HOT static __inline__ __attribute__((always_inline)) UNTRACED
#define OUT_OF_LINE static __attribute__((noinline)) UNTRACED

/* Protected: seen by libraries that lack the runtime, yet never replaced by glibc's empty hooks.
 * Weak: a link may be given the runtime twice. */
#define EXPORTED __attribute__((weak, used, visibility("protected"))) UNTRACED
/* For the linker's --wrap. GNU ld applies that to a library's references without a version too, and
 * then refuses a program that hides the wrapper. */
#ifdef CALLSIGHT_IN_PROGRAM
#define WRAPPER __attribute__((weak, visibility("protected"))) UNTRACED
#else
#define WRAPPER __attribute__((weak, visibility("hidden"))) UNTRACED
#endif
#define SEEN_BY_ASSEMBLY __attribute__((weak, used, visibility("hidden")))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define SIGNAL_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#define KILOBYTE ((size_t)1024)
#define MEGABYTE (KILOBYTE * KILOBYTE)
#define WORD sizeof(uintptr_t)
#define ROUND_UP(size, unit) (((size) + (unit)-1) / (unit) * (unit))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

#endif
