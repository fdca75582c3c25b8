/* Daemon style: closes every descriptor above 2, does chdir("/") and opens files
 * of its own, which reuse the numbers. Checks that nobody else writes to them. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static NOINLINE void before(void)
{
    total++;
}
static NOINLINE void after(void)
{
    total++;
}

static NOINLINE int detach(void)
{
    closefrom(3);
    return chdir("/");
}

int main(void)
{
    FILE *files[16];
    long foreign = 0;

    for (int i = 0; i < 20000; i++)
        before();
    if (detach() != 0)
        return 2;
    for (int i = 0; i < 16; i++)
        if (!(files[i] = tmpfile()))
            return 2;
    for (int i = 0; i < 30000; i++)
        after();
    for (int i = 0; i < 16; i++) {
        struct stat st;

        if (fstat(fileno(files[i]), &st) != 0)
            return 3;
        foreign += st.st_size;
    }
    if (foreign != 0) {
        printf("FAIL: %ld foreign bytes in my files\n", foreign);
        return 1;
    }
    puts("ok");
    return 0;
}
