/* `busy MS STATUS` spends MS of CPU time, three parts in `heavy` to one in `light`, much of it in
 * the C library. It creates the file "started" first. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile long sink;

__attribute__((noinline)) static void spin(long ms)
{
    for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 2000; i++)
            sink += strtol("123456789", NULL, 10);
}

__attribute__((noinline)) static void heavy(void)
{
    spin(30);
    sink++;
}

__attribute__((noinline)) static void light(void)
{
    spin(10);
    sink--;
}

int main(int argc, char **argv)
{
    FILE *started = fopen("started", "w");
    if (argc != 3 || !started || fclose(started) != 0)
        return 1;
    for (long left = strtol(argv[1], NULL, 10); left > 0; left -= 40) {
        heavy();
        light();
    }
    puts("done");
    return (int)strtol(argv[2], NULL, 10);
}
