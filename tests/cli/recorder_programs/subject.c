/* The program of the flight recorder's tests. Its first argument names a scene. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define UNTRACED __attribute__((no_instrument_function))
#define NO_TAIL_CALL() __asm__ volatile("")

void callsight_snapshot(void);
void magic_trace_stop_indicator(void);

static KEPT void leaf(void)
{
    NO_TAIL_CALL();
}

static KEPT void stall(int ms)
{
    usleep((useconds_t)ms * 1000);
    NO_TAIL_CALL();
}

static KEPT void request(int stall_ms)
{
    if (stall_ms)
        stall(stall_ms);
    leaf();
    NO_TAIL_CALL();
}

static KEPT void serve(int requests)
{
    for (int i = 0; i < requests; i++)
        request(0);
    NO_TAIL_CALL();
}

KEPT void magic_trace_stop_indicator(void)
{
    NO_TAIL_CALL();
}

static UNTRACED void announce(const char *name)
{
    char draft[32]; /* a parent and its child announce at once */
    snprintf(draft, sizeof draft, "%s.draft", name);
    FILE *file = fopen(draft, "w");
    fprintf(file, "%d\n", (int)getpid());
    fclose(file);
    rename(draft, name);
}

static KEPT void rare(void)
{
    for (int i = 0; i < 2500000; i++)
        request(i == 1500000 ? 700 : 0);
    NO_TAIL_CALL();
}

/* Each further argument is the length of one request, in milliseconds. */
static KEPT void series(char **lengths)
{
    for (; *lengths; lengths++) {
        request(atoi(*lengths));
        serve(200000);
    }
    NO_TAIL_CALL();
}

static KEPT void phases(void)
{
    magic_trace_stop_indicator();
    serve(10);
    stall(600);
    magic_trace_stop_indicator();
    serve(10);
}

static KEPT void *work(void *pace)
{
    while (access("stop", F_OK) != 0) {
        serve(1000);
        if (pace)
            usleep(1000);
    }
    return NULL;
}

static KEPT void *brief(void *unused)
{
    serve(3);
    return unused;
}

static KEPT void churn(int threads)
{
    pthread_t thread;
    for (int i = 0; i < threads; i++) {
        pthread_create(&thread, NULL, brief, NULL);
        pthread_join(thread, NULL);
    }
}

/* Three threads that go round their rings, and one that is new each time. */
static KEPT void busy(int snapshots, void *pace)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work, pace);
    usleep(30000);
    announce("pid");
    while (access("stop", F_OK) != 0) {
        churn(1);
        usleep(2000);
        if (snapshots > 0)
            callsight_snapshot();
        if (snapshots > 0 && --snapshots == 0)
            announce("stop");
    }
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static KEPT void hang(void)
{
    serve(200000);
    announce("pid");
    while (access("stop", F_OK) != 0)
        usleep(2000);
}

static KEPT void family(void)
{
    pid_t child = fork();
    alarm(120); /* a child inherits none */
    announce(child ? "pid" : "child");
    while (access("stop", F_OK) != 0) {
        if (child)
            leaf();
        else
            magic_trace_stop_indicator();
        usleep(1000);
    }
    if (child)
        wait(NULL);
    else
        _exit(0);
}

static KEPT void die(int signal_number)
{
    serve(200000);
    raise(signal_number);
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    const char *scene = argv[1];
    int number = argc > 2 ? atoi(argv[2]) : 0;
    alarm(120); /* a failed test leaves nothing running */
    if (!strcmp(scene, "rare"))
        rare();
    else if (!strcmp(scene, "series"))
        series(argv + 2);
    else if (!strcmp(scene, "phases"))
        phases();
    else if (!strcmp(scene, "busy") || !strcmp(scene, "paced"))
        busy(number, scene[0] == 'p' ? argv : NULL);
    else if (!strcmp(scene, "churn"))
        churn(number);
    else if (!strcmp(scene, "hang"))
        hang();
    else if (!strcmp(scene, "family"))
        family();
    else if (!strcmp(scene, "die"))
        die(number);
    puts("finished");
    return 0;
}
