/* What TracyC.h and Tracy.hpp have in common. */
#ifndef CALLSIGHT_TRACY_SHARED_H
#define CALLSIGHT_TRACY_SHARED_H

#if defined(TRACY_ENABLE) && !defined(CALLSIGHT_ENABLE) && !defined(CALLSIGHT_H)
#define CALLSIGHT_ENABLE
#endif

#include "../callsight.h"

#ifdef CALLSIGHT_ENABLE
#define CALLSIGHT_TRACY_(code) code
#else
#define CALLSIGHT_TRACY_(code)
#endif

/* Functions of the C++ interface leave no calls of their own in a trace. */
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
#define TracyConcat(a, b) CALLSIGHT_JOIN_(a, b)

#endif
