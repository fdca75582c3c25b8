/* Does a little work, and then what its argument says. A second argument first moves it to a new
 * session ("setsid") or process group. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int total;

static void leaf(void)
{
    total++;
}

static void parse(void)
{
    leaf();
}

static void render(void)
{
    leaf();
    leaf();
}

static void nap(void)
{
    usleep(20000);
}

static void echo_lines(void)
{
    char line[80];
    printf("ready %d\n", getpid());
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin))
        printf("got %s", line);
}

static void leave(int number)
{
    _exit(number);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    parse();
    render();
    if (argc > 2 && (strcmp(argv[2], "setsid") == 0 ? setsid() : setpgid(0, 0)) < 0)
        return 9;
    if (strcmp(what, "catch") == 0)
        signal(SIGINT, leave);
    if (strcmp(what, "echo") == 0 || strcmp(what, "catch") == 0)
        echo_lines();
    if (strcmp(what, "nap") == 0)
        nap();
    if (strcmp(what, "hang") == 0)
        pause();
    if (strcmp(what, "abort") == 0)
        abort();
    puts("subject done");
    return strcmp(what, "fail") == 0 ? 7 : 0;
}
