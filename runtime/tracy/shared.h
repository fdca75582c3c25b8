/* What TracyC.h and Tracy.hpp have in common. */
#ifndef CALLSIGHT_TRACY_SHARED_H
#define CALLSIGHT_TRACY_SHARED_H

#if defined(TRACY_ENABLE) && !defined(CALLSIGHT_ENABLE) && !defined(CALLSIGHT_H)
#define CALLSIGHT_ENABLE
#endif

#include "../callsight.h"

#ifdef CALLSIGHT_ENABLE
#define CALLSIGHT_TRACY_(...) __VA_ARGS__
#else
#define CALLSIGHT_TRACY_(...)
#endif

/* Functions of the C++ interface leave no calls in a trace, and no symbols that could clash with
 * those of Tracy's client in the same link. */
#define CALLSIGHT_TRACY_INLINE_ inline __attribute__((always_inline, no_instrument_function))

#ifndef TracyFunction
#define TracyFunction __func__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif
#ifndef TracyConcatIndirect
#define TracyConcatIndirect(a, b) a##b
#endif
#ifndef TracyConcat
#define TracyConcat(a, b) CALLSIGHT_JOIN_(a, b)
#endif

#endif
