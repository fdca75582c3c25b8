/* C as it is marked for Tracy. It builds against our TracyC.h and against Tracy's own. */
#define TRACY_ENABLE 1
#include <tracy/TracyC.h>

#include <stdio.h>

static void step(int number)
{
    TracyCZone(zone, 1);
    TracyCZoneValue(zone, number);
    TracyCZoneNCS(inner, "inner", 0xff8800, 8, number % 4 == 0);
    TracyCZoneText(inner, "a quarter", 9);
    TracyCZoneName(inner, "renamed", 7);
    TracyCZoneColor(inner, 0x112233);
    TracyCZoneValue(inner, 2);
    TracyCZoneEnd(inner);
    TracyCAlloc(&number, sizeof number);
    TracyCFree(&number);
    TracyCZoneEnd(zone);
}

static void scripted(void)
{
    char name[] = "script!";
    uint64_t location = ___tracy_alloc_srcloc_name(12, "game.lua", 8, "tick", 4, name, 6, 0);
    TracyCZoneCtx zone = ___tracy_emit_zone_begin_alloc(location, 1);
    TracyCZoneValue(zone, 5);
    TracyCZoneEnd(zone);
    zone = ___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc(3, "game.lua", 8, "tock", 4, 0), 1);
    TracyCZoneEnd(zone);
}

int main(void)
{
    TracyCLockCtx lock = NULL;
    TracyCLockAnnounce(lock);
    TracyCSetThreadName("looper");
    TracyCAppInfo("marked for Tracy", 16);
    TracyCPlotConfig("load", TracyPlotFormatPercentage, 1, 1, 0);
    for (int number = 0; number < 1000; number++) {
        step(number);
        scripted();
        TracyCPlotI("load", number % 100);
        TracyCFrameMark
    }
    TracyCMessageLC("finished", 0x00ff00);
    TracyCLockTerminate(lock);
    puts(TracyCIsConnected && TracyCIsStarted && lock ? "ok" : "not connected");
    return 0;
}
