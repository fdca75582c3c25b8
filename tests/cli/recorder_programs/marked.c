/* Marks and calls in a program and in its library, each of which has a copy of the runtime. */
#include <callsight.h>
#include <stdio.h>
#include <unistd.h>

void in_library(void);

#ifdef AS_LIBRARY

void in_library(void)
{
    CALLSIGHT_ZONE("inner");
    CALLSIGHT_MESSAGE("hello");
}

#else

static __attribute__((noipa)) void turn(void)
{
    CALLSIGHT_ZONE("outer");
    CALLSIGHT_PLOT("depth", 3);
    in_library();
}

int main(void)
{
    alarm(120);
    for (int i = 0; i < 100000; i++)
        turn();
    callsight_snapshot();
    FILE *file = fopen("pid", "w");
    fprintf(file, "%d\n", (int)getpid());
    fclose(file);
    while (access("stop", F_OK) != 0) {
        turn();
        usleep(1000);
    }
    puts("finished");
    return 0;
}

#endif
