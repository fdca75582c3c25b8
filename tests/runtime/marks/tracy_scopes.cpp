/* C++ as it is marked for Tracy, with exceptions and inlined functions among the zones. */
#include <tracy/Tracy.hpp>

#include <cstdio>
#include <mutex>

static TracyLockable(std::mutex, door);

static inline int twice(int number)
{
    ZoneScopedN("inlined");
    return 2 * number;
}

__attribute__((noinline)) static void may_throw(int number)
{
    ZoneScopedNC("risky", tracy::Color::Tomato);
    ZoneTextF("number %d", number);
    if (number % 2)
        throw number;
}

__attribute__((noinline)) static void update(int number)
{
    ZoneScopedN("update zone");
    std::lock_guard<LockableBase(std::mutex)> held(door);
    LockMark(door);
    try {
        may_throw(number);
    } catch (int) {
        ZoneScopedN("caught");
        TracyMessageL("caught one");
    }
    ZoneNamedN(inactive, "never", false);
    ZoneValueV(inactive, 1000);
    [[maybe_unused]] int units = twice(number);
    ZoneValue(units);
}

int main()
{
    tracy::SetThreadName("game");
    TracyPlotConfig("heat", tracy::PlotFormatType::Watt, false, true, 0);
    for (int number = 0; number < 10; number++) {
        ZoneTransientN(step, number < 4 ? "early" : "late", true);
        update(number);
        TracyPlot("heat", int64_t(number));
        TracyAlloc(&number, sizeof number);
        FrameMark;
    }
    std::puts("ok");
}
