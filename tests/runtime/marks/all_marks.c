/* One of every mark, in known numbers. With hooks, the paths are:
 * > main 1
 * > main;request 100
 * > main;request;request zone 100
 * > main;request;request zone;work 100
 * > main;request;request zone;small 100
 * > main;request;request zone;small;work 100
 * > main;request;request zone;part 0 50
 * > main;request;request zone;part 1 50
 * > main;request;work 100
 * > helper 1
 * > helper;helper 1
 */
#include "callsight.h"

#include <pthread.h>
#include <stdio.h>

static volatile int sink;

__attribute__((noipa, noinline)) static void work(void)
{
    sink++;
}

__attribute__((noipa, noinline)) static void small(void)
{
    work();
    sink++;
}

__attribute__((noipa, noinline)) static void request(int number)
{
    char name[16];
    snprintf(name, sizeof name, "part %d", number % 2);
    {
        CALLSIGHT_ZONE_COLORED("request zone", 0x336699);
        CALLSIGHT_ZONE_VALUE(number);
        CALLSIGHT_ZONE_TEXT(name);
        work();
        small();
        CALLSIGHT_ZONE_BEGIN_COMPUTED(name);
        CALLSIGHT_ZONE_COLOR(0xff0000);
        CALLSIGHT_ZONE_END();
        CALLSIGHT_ZONE_VALUE(1);
    }
    work();
    sink++;
}

static void *helper(void *unused)
{
    CALLSIGHT_THREAD_NAME("a name of more than 15 bytes");
    CALLSIGHT_ZONE_FUNCTION();
    CALLSIGHT_FRAME_END("load");
    return unused;
}

int main(void)
{
    pthread_t thread;
    CALLSIGHT_APP_INFO("build 7");
    CALLSIGHT_PLOT_CONFIG("queue", CALLSIGHT_PLOT_MEMORY, 1, 0, 0x00ff00);
    CALLSIGHT_FRAME();
    for (int number = 0; number < 100; number++) {
        request(number);
        CALLSIGHT_PLOT("queue", number - 10);
        CALLSIGHT_FRAME();
    }
    CALLSIGHT_FRAME_BEGIN("load");
    if (pthread_create(&thread, NULL, helper, NULL) != 0 || pthread_join(thread, NULL) != 0)
        return 1;
    CALLSIGHT_MESSAGE_COLORED("all done", 0x123456);
    callsight_snapshot();
    puts("ok");
    return 0;
}
