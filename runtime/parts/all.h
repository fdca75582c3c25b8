/* The parts of the runtime, each after those that it uses. */
#ifndef CALLSIGHT_PARTS_ALL_H
#define CALLSIGHT_PARTS_ALL_H

/* A project's own dialect and warnings are not meant for this code. */
#if !defined(CALLSIGHT_WARNINGS) && !defined(__clang_analyzer__)
#pragma GCC system_header
#endif

#include "system.h"

/* GCC's binary hooks run while arguments and results are in vector registers. */
#if defined(__x86_64__) && defined(__clang__)
#pragma clang attribute push(__attribute__((target("no-sse,no-mmx"))), apply_to = function)
#elif defined(__x86_64__)
#pragma GCC push_options
#pragma GCC target("general-regs-only")
#endif

#include "machine.h"
#include "state.h"

#include "gate.h"
#include "guard.h"
#include "memory.h"
#include "side_stack.h"
#include "text.h"

#include "clock.h"
#include "files.h"
#include "maps.h"

#include "disk.h"
#include "store.h"

#include "segments.h"
#include "settings.h"
#include "sink.h"

#include "filter.h"
#include "loader.h"
#include "modules.h"
#include "sites.h"

#include "stacks.h"
#include "unwind.h"

#include "events.h"
#include "totals.h"

#include "counter_calls.h"
#include "record.h"

#include "threads.h"

#include "follow.h"
#include "pending.h"

#include "copies.h"
#include "early.h"
#include "process.h"

#include "dispatch.h"
#include "fast.h"
#include "hooks.h"

#include "calibrate.h"
#include "jumps.h"
#include "lifetime.h"
#include "trigger_call.h"

#include "marks.h"
#include "tracy_zones.h"

#if defined(__x86_64__) && defined(__clang__)
#pragma clang attribute pop
#elif defined(__x86_64__)
#pragma GCC pop_options
#endif

#include "series.h"
#include "tracy_marks.h"

#endif
