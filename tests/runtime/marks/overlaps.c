/* Zones that do not simply nest in their function: wrapped, jumped over, paused and forked.
 * > main 1
 * > main;wrapped 1
 * > main;wrapped;begin 10
 * > main;wrapped;begin;outer 1
 * > main;wrapped;outer 4
 * > main;wrapped;outer;work 5
 * > main;wrapped;outer;give 5
 * > main;wrapped;outer;end 5
 * > main;wrapped;second 5
 * > main;wrapped;second;end 5
 * > main;wrapped;work 5
 * > main;jumping 3
 * > main;jumping;lands 3
 * > main;jumping;lands;leave 3
 * > main;jumping;lands;leave;left 3
 * > main;jumping;lands;work 3
 * > main;pausing 1
 * > main;pausing;stays 1
 * > main;pausing;stays;ends unseen 1
 * > main;pausing;stays;seen 1
 * > main;pausing;stays;work 2
 * > main;pausing;work 1
 * > main;forking 1
 * > main;forking;across 1
 * > main;forking;across;in both 2
 */
#include "callsight.h"

#include <setjmp.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED __attribute__((noipa, noinline)) static

static volatile int sink;
static jmp_buf landing;

CALLED void work(void)
{
    sink++;
}

CALLED void begin(const char *name)
{
    callsight_zone_begin(name);
    sink++;
}

CALLED void give(int value)
{
    CALLSIGHT_ZONE_VALUE(value);
    sink++;
}

CALLED void end(void)
{
    CALLSIGHT_ZONE_END();
}

CALLED void wrapped(void)
{
    for (int i = 0; i < 5; i++) {
        begin("outer");
        work();
        give(7);
        usleep(2000);
        end();
        begin("second");
        end();
        work();
    }
    sink++;
}

CALLED void leave(void)
{
    CALLSIGHT_ZONE("left");
    longjmp(landing, 1);
}

CALLED void jumping(void)
{
    CALLSIGHT_ZONE("lands");
    if (!setjmp(landing))
        leave();
    work();
}

CALLED void pausing(void)
{
    CALLSIGHT_ZONE_BEGIN("stays");
    CALLSIGHT_ZONE_BEGIN("ends unseen");
    callsight_stop();
    CALLSIGHT_ZONE_END();
    CALLSIGHT_ZONE_BEGIN("begins unseen");
    if (callsight_is_recording())
        puts("still recording");
    callsight_start();
    work();
    CALLSIGHT_ZONE_BEGIN("seen");
    CALLSIGHT_ZONE_END();
    CALLSIGHT_ZONE_VALUE(1000);
    CALLSIGHT_ZONE_END();
    work();
    CALLSIGHT_ZONE_VALUE(3);
    CALLSIGHT_ZONE_END();
    work();
    sink++;
}

CALLED void forking(void)
{
    CALLSIGHT_ZONE("across");
    pid_t child = fork();
    CALLSIGHT_ZONE_BEGIN("in both");
    CALLSIGHT_ZONE_END();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

int main(void)
{
    wrapped();
    for (int i = 0; i < 3; i++)
        jumping();
    pausing();
    forking();
    CALLSIGHT_ZONE_END();
    CALLSIGHT_ZONE_END();
    puts("ok");
    return 0;
}
