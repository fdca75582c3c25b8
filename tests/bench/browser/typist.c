/* Runs the browser on a pseudo-terminal of 160x48, types at it, and prints what it measured as
 * NAME=VALUE lines.
 *
 *     typist quit|ready|keys WORD COMMAND...
 *
 * The browser counts as ready once it has drawn WORD, a function of the trace. */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    QUIET_MS = 3, /* a frame has ended after this much silence */
    PATIENCE_MS = 120000,
    MAX_KEYS = 4096,
};

typedef struct {
    pid_t pid;
    int terminal;
    double started_ms;
    size_t received;
    char recent[65536]; /* the latest output */
    size_t recent_size;
} Browser;

typedef struct {
    double ms[MAX_KEYS], cpu_ms[MAX_KEYS];
    size_t count;
} Delays;

static double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static _Noreturn void fail(const Browser *browser, const char *reason)
{
    fprintf(stderr, "typist: %s\n", reason);
    if (browser->pid > 0)
        kill(browser->pid, SIGKILL);
    exit(1);
}

/* Not forkpty: a session of its own would be scheduled apart from the `analyze` that it is
 * compared with. */
static void start(Browser *browser, char **command)
{
    browser->started_ms = now_ms();
    int inner;
    if (openpty(&browser->terminal, &inner, NULL, NULL, &(struct winsize){48, 160}) != 0 ||
        (browser->pid = fork()) < 0) {
        perror("typist: cannot start the browser on a pseudo-terminal");
        exit(1);
    }
    if (browser->pid == 0) {
        for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
            dup2(inner, stream);
        close(inner);
        close(browser->terminal);
        setenv("TERM", "xterm-256color", 1);
        execvp(command[0], command);
        _exit(127);
    }
    close(inner);
}

/* False if nothing came in that time, or the browser has gone. */
static bool receive(Browser *browser, int timeout_ms)
{
    size_t half = sizeof browser->recent / 2;
    if (poll(&(struct pollfd){browser->terminal, POLLIN}, 1, timeout_ms) <= 0)
        return false;
    if (browser->recent_size > half) {
        memmove(browser->recent, browser->recent + browser->recent_size - half, half);
        browser->recent_size = half;
    }
    ssize_t size = read(browser->terminal, browser->recent + browser->recent_size, half);
    if (size <= 0)
        return false;
    browser->recent_size += (size_t)size;
    browser->received += (size_t)size;
    return true;
}

/* Returns the time since the start. */
static double wait_for(Browser *browser, const char *word)
{
    while (!memmem(browser->recent, browser->recent_size, word, strlen(word)))
        if (!receive(browser, PATIENCE_MS))
            fail(browser, "the browser did not draw what was expected");
    return now_ms() - browser->started_ms;
}

static void type(Browser *browser, const char *keys)
{
    if (write(browser->terminal, keys, strlen(keys)) < 0)
        fail(browser, "the browser has gone");
}

static void read_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "r");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
}

/* Whether the thread that answers keys waits for one. */
static bool is_asleep(const Browser *browser)
{
    char path[64], line[512];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)browser->pid);
    read_line(path, line, sizeof line);
    return !strstr(line, ") R ") && !strstr(line, ") D ");
}

static double cpu_ms(const Browser *browser)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(browser->pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        fail(browser, "cannot read the browser's CPU time");
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

/* Of the thread that answers keys. Unlike the clock, it leaves out a busy machine's delays. */
static double answering_ms(const Browser *browser)
{
    char path[64], line[128];
    snprintf(path, sizeof path, "/proc/%d/schedstat", (int)browser->pid);
    read_line(path, line, sizeof line);
    return strtod(line, NULL) / 1e6;
}

/* Times a key up to the last byte of its frame. One that changes nothing is left out. */
static void press(Browser *browser, char key, Delays *delays)
{
    while (receive(browser, 0)) {
    }
    double before_ms = answering_ms(browser), pressed_ms = now_ms(), drawn_ms = 0;
    type(browser, (char[]){key, '\0'});
    for (int silences = 0; silences < (drawn_ms ? 1 : 8) || !is_asleep(browser); silences++) {
        for (; receive(browser, QUIET_MS); silences = 0)
            drawn_ms = now_ms();
    }
    if (drawn_ms && delays && delays->count < MAX_KEYS) {
        delays->cpu_ms[delays->count] = answering_ms(browser) - before_ms;
        delays->ms[delays->count++] = drawn_ms - pressed_ms;
    }
}

static void press_all(Browser *browser, const char *keys, Delays *delays)
{
    for (; *keys; keys++)
        press(browser, *keys, delays);
}

static void settle(Browser *browser)
{
    while (receive(browser, 1000)) {
    }
}

static int compare_delays(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_delays(const Browser *browser, const char *name, Delays *delays)
{
    if (!delays->count)
        fail(browser, "no key was answered");
    size_t count = delays->count, p99 = (count * 99 + 99) / 100 - 1;
    qsort(delays->ms, count, sizeof *delays->ms, compare_delays);
    qsort(delays->cpu_ms, count, sizeof *delays->cpu_ms, compare_delays);
    printf("%s_count=%zu\n%s_p50=%.1f\n", name, count, name, delays->ms[count / 2]);
    printf("%s_p99=%.1f\n%s_cpu=%.1f\n", name, delays->ms[p99], name, delays->cpu_ms[p99]);
}

static void measure_keys(Browser *browser)
{
    static Delays all, zooms, busy;
    for (int round = 0; round < 3; round++)
        press_all(browser, "1jjk2jjjkkk3jjjkkk4jjk6jjlkk", &all);
    press_all(browser, "5", &all);
    for (int round = 0; round < 4; round++) {
        press_all(browser, "0", &zooms);
        for (int level = 0; level < 22; level++)
            press_all(browser, round % 2 ? "wda" : "w", &zooms);
        press_all(browser, "jjllhh..,,k", &all);
        for (int level = 0; level < 22; level++)
            press_all(browser, "s", &zooms);
        press_all(browser, "jjl].[]", &all);
    }
    memcpy(all.ms + all.count, zooms.ms, zooms.count * sizeof *zooms.ms);
    memcpy(all.cpu_ms + all.count, zooms.cpu_ms, zooms.count * sizeof *zooms.cpu_ms);
    all.count += zooms.count;
    print_delays(browser, "key", &all);
    print_delays(browser, "zoom", &zooms);
    for (int round = 0; round < 5; round++) /* each sets a new range, and types on at once */
        press_all(browser, round % 2 ? "0wwm2jkjk5" : "00wm2jkjk5", &busy);
    print_delays(browser, "range", &busy);
    settle(browser);
}

static void measure_row(Browser *browser, struct winsize size)
{
    if (ioctl(browser->terminal, TIOCSWINSZ, &size) != 0 || kill(browser->pid, SIGWINCH) != 0)
        fail(browser, "cannot resize the terminal");
    settle(browser);
    size_t most = 0, most_at_rest = 0;
    for (const char *pane = "23"; *pane; pane++) {
        press_all(browser, (char[]){*pane, 'g', '\0'}, NULL);
        for (int row = 0; row < 4; row++) {
            size_t before = browser->received;
            press(browser, 'j', NULL);
            size_t move = browser->received - before;
            settle(browser); /* a large screen draws its detail once the keys rest */
            size_t at_rest = browser->received - before - move;
            most = move > most ? move : most;
            most_at_rest = at_rest > most_at_rest ? at_rest : most_at_rest;
        }
    }
    printf("row_bytes_%d=%zu\n", size.ws_col, most);
    printf("rest_bytes_%d=%zu\n", size.ws_col, most_at_rest);
}

static void measure_idling(Browser *browser)
{
    settle(browser);
    size_t before = browser->received;
    double before_ms = cpu_ms(browser);
    for (double until_ms = now_ms() + 3000; now_ms() < until_ms;)
        receive(browser, 100);
    printf("idle_bytes=%zu\nidle_cpu_ms=%.2f\n", browser->received - before,
           cpu_ms(browser) - before_ms);
}

static void quit(Browser *browser)
{
    double pressed_ms = now_ms();
    type(browser, "q");
    while (receive(browser, PATIENCE_MS)) {
    }
    int status;
    struct rusage usage;
    if (now_ms() - pressed_ms >= PATIENCE_MS || wait4(browser->pid, &status, 0, &usage) < 0)
        fail(browser, "the browser did not quit");
    browser->pid = 0;
    if (status)
        fail(browser, "the browser failed");
    printf("quit_ms=%.1f\npeak_mb=%ld\n", now_ms() - pressed_ms, usage.ru_maxrss / 1024);
}

int main(int count, char **arguments)
{
    static Browser browser;
    if (count < 4)
        fail(&browser, "usage: typist quit|ready|keys WORD COMMAND...");
    start(&browser, arguments + 3);
    printf("first_ms=%.1f\n", wait_for(&browser, "callsight"));
    if (strcmp(arguments[1], "quit") == 0)
        printf("progress_ms=%.1f\n", wait_for(&browser, "%"));
    else
        printf("ready_ms=%.1f\n", wait_for(&browser, arguments[2]));
    if (strcmp(arguments[1], "keys") == 0) {
        measure_row(&browser, (struct winsize){24, 80});
        measure_row(&browser, (struct winsize){48, 160});
        measure_idling(&browser);
        measure_keys(&browser);
    }
    quit(&browser);
    return 0;
}
