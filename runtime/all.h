/* The parts of the runtime, each after those that it uses. */
#ifndef CALLSIGHT_ALL_H
#define CALLSIGHT_ALL_H

/* A project's own dialect and warnings are not meant for this code. */
#if !defined(CALLSIGHT_WARNINGS) && !defined(__clang_analyzer__)
#pragma GCC system_header
#endif

#include "os/system.h"

/* GCC's binary hooks run while arguments and results are in vector registers. */
#if defined(__x86_64__) && defined(__clang__)
#pragma clang attribute push(__attribute__((target("no-sse,no-mmx"))), apply_to = function)
#elif defined(__x86_64__)
#pragma GCC push_options
#pragma GCC target("general-regs-only")
#endif

/* clang-format off */
#include "os/machine.h"
#include "core/state.h"

#include "core/gate.h"
#include "os/guard.h"
#include "os/memory.h"
#include "os/side_stack.h"
#include "os/text.h"

#include "os/clock.h"
#include "os/files.h"
#include "os/maps.h"

#include "sinks/disk.h"
#include "sinks/store.h"

#include "sinks/segments.h"
#include "core/settings.h"
#include "sinks/sink.h"

#include "core/filter.h"
#include "os/loader.h"
#include "core/modules.h"
#include "core/sites.h"

#include "core/stacks.h"
#include "core/unwind.h"

#include "sinks/events.h"
#include "sinks/totals.h"

#include "features/counters/calls.h"
#include "core/record.h"

#include "core/threads.h"

#include "core/follow.h"
#include "core/pending.h"

#include "core/copies.h"
#include "core/early.h"
#include "core/process.h"

#include "hooks/dispatch.h"
#include "hooks/fast.h"
#include "hooks/hooks.h"

#include "core/calibrate.h"
#include "hooks/jumps.h"
#include "core/lifetime.h"
#include "features/recorder/trigger_call.h"

#include "features/marks/marks.h"
#include "features/marks/tracy_zones.h"
/* clang-format on */

#if defined(__x86_64__) && defined(__clang__)
#pragma clang attribute pop
#elif defined(__x86_64__)
#pragma GCC pop_options
#endif

#include "features/marks/series.h"
#include "features/marks/tracy_marks.h"

#endif
