/* Every part of the runtime, each after those that it uses. None declares what a later one defines.
 */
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
#include "features/recorder/state.h"
#include "features/governor/state.h"
#include "features/sampling/state.h"
#include "features/waits/state.h"
#include "core/state.h"

#include "os/sandbox.h"
#include "os/address_space.h"
#include "os/locals.h"
#include "os/side_stack.h"
#include "features/governor/cells.h"
#include "os/guard.h"
#include "os/memory.h"
#include "os/text.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/maps.h"
#include "os/loader.h"
#include "os/imports.h"
#include "os/perf.h"
#include "os/perf_cores.h"
#include "core/gate.h"

#include "sinks/disk.h"
#include "sinks/annex.h"
#include "sinks/shm.h"
#include "sinks/store.h"
#include "sinks/segments.h"
#include "core/settings.h"
#include "sinks/ring.h"
#include "sinks/stream.h"
#include "sinks/sink.h"

#include "core/filter.h"
#include "features/governor/functions.h"
#include "core/modules.h"
#include "features/counters/map.h"
#include "features/arguments/plan.h"
#include "features/recorder/trigger_settings.h"
#include "features/patch/patches.h"
#include "features/governor/room.h"
#include "core/sites.h"

#include "stacks/doubts.h"
#include "stacks/stacks.h"
#include "stacks/unwind.h"
#include "sinks/events.h"
#include "sinks/totals.h"
#include "features/marks/labels.h"
#include "core/record.h"
#include "core/handover.h"

#include "core/observer.h"
#include "features/counters/meter.h"
#include "features/counters/calls.h"
#include "features/arguments/peek.h"
#include "features/arguments/values.h"
#include "features/arguments/calls.h"
#include "features/marks/zone_frames.h"
#include "features/recorder/snapshot.h"
#include "features/recorder/triggers.h"
#include "features/governor/counts.h"
#include "features/governor/change.h"
#include "features/governor/code.h"
#include "features/governor/stubs.h"
#include "features/patch/counting.h"
#include "features/governor/rewrite.h"
#include "features/governor/calls.h"
#include "features/governor/policy.h"
#include "features/sampling/timer.h"
#include "core/observers.h"

#include "core/threads.h"
#include "stacks/migration.h"
#include "core/follow.h"
#include "core/pending.h"
#include "core/early.h"
#include "core/copies.h"
#include "core/process.h"
#include "core/acquire.h"

#include "hooks/dispatch.h"
#include "hooks/fast.h"
#include "hooks/bodies.h"
#include "features/arguments/bodies.h"

#include "features/counters/costs.h"
#include "core/calibrate.h"
#include "features/recorder/demand.h"
#include "core/lifetime.h"

#include "hooks/hooks.h"
#include "hooks/binary.h"
#include "hooks/exceptions.h"
#include "hooks/jumps.h"
#include "hooks/clones.h"
#include "hooks/filters.h"
#include "hooks/escapes.h"
#include "hooks/limits.h"
#include "features/recorder/trigger_call.h"

#include "features/marks/marking.h"
#include "features/marks/zones.h"
#include "features/marks/marks.h"
#include "features/marks/tracy_zones.h"

#include "features/waits/holds.h"
#include "features/waits/tracy_locks.h"
#include "features/waits/objects.h"
#include "features/waits/waiting.h"
#include "features/waits/crashes.h"
#include "features/waits/wrappers.h"

#include "features/memory/frame_rules.h"
#include "features/memory/trails.h"
#include "features/memory/pools.h"
#include "features/memory/paths.h"
#include "features/memory/tracy_memory.h"
#include "features/memory/allocators.h"
#include "features/memory/instructions.h"
#include "features/memory/linked_in.h"
#include "hooks/library_calls.h"

#ifdef CALLSIGHT_PRELOAD
#include "features/patch/hooks.h"
#include "features/patch/apply.h"
#include "features/patch/interposing.h"
#include "features/patch/children.h"
#include "features/patch/unhooked.h"
#include "features/patch/loading.h"
#include "features/patch/unwinding.h"
#endif
/* clang-format on */

#if defined(__x86_64__) && defined(__clang__)
#pragma clang attribute pop
#elif defined(__x86_64__)
#pragma GCC pop_options
#endif

#include "features/marks/series.h"
#include "features/marks/tracy_marks.h"

#endif
