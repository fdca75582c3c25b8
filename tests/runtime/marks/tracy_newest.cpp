/* What Tracy 0.14 added to its C++ interface, and the classes behind its macros. */
#define TRACY_ENABLE 1
#include <tracy/Tracy.hpp>
#include <tracy/TracyC.h>

#include <mutex>
#include <shared_mutex>

static constexpr tracy::SourceLocationData place{"by hand", "function", "file", 1, 0};
static tracy::Lockable<std::mutex> door{&place};

struct Table {
    mutable TracySharedLockable(std::shared_mutex, guard);
};

static void on_parameter(void *, uint32_t, int32_t)
{
}

static int read_table(const Table &table)
{
    ZoneScoped std::shared_lock<tracy::SharedLockable<std::shared_mutex>> held(table.guard);
    return 0;
}

int main(int, char **arguments)
{
    TracyParameterRegister(on_parameter, nullptr);
    TracyParameterSetup(0, "reload", TracyParamTypeTrigger, 0);
    tracy::Profiler::ParameterRegister(tracy::ParameterCallback{on_parameter}, nullptr);
    TracySectionSetup(1, "phases");
    uint32_t outer = TracySectionEnter("level %d", 2);
    uint32_t overlapping = tracy::Profiler::SectionEnter(1, "music");
    TracySectionLeave(outer);
    {
        tracy::ScopedZone zone(&place, TRACY_CALLSTACK, true);
        std::lock_guard<LockableBase(std::mutex)> held(door);
        zone.TextFmt("%d of %.1f", 3, 4.5);
        ZoneNameVF(zone, "load %s", "forest");
        tracy::ScopedZone load(7, "file", 4, "function", 8, "load, not this", 4, 0, true);
        ZoneTextV(load, arguments[0], strlen(arguments[0]));
    }
    TracyLogString(tracy::MessageSeverity::Info, 0, 0, 5, "ready, not this");
    TracyLogString(tracy::MessageSeverity::Error, tracy::Color::Red, 0, "no trees");
    tracy::Profiler::SectionLeave(overlapping);
    tracy::Profiler::Message("sized, not this", 5, 0);
    tracy::Profiler::MessageColor("whole", tracy::Color::Red, 0);
    tracy::Profiler::MemAllocCallstackNamed(&outer, sizeof outer, 0, "stack");
    tracy::Profiler::MemFreeNamed(&outer, false, "stack");
    tracy::Profiler::PlotData("size", int64_t{read_table(Table{})});
    puts(tracy::GetProfiler().IsConnected() ? "ok" : "not connected");
}
