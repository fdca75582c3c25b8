/* Waits of every kind, with known lengths. Its argument chooses a scene. */
#define _GNU_SOURCE
#include "asleep.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))

enum {
    BRIEF_US = 2000,
    LONG_US = 30000
};

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t meeting;
static sem_t never;
static volatile int sink;

static pthread_t start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static void *write_late(void *fd)
{
    await_others_asleep();
    usleep(BRIEF_US);
    CHECK(write((int)(long)fd, "x\n", 2) == 2);
    return NULL;
}

static pthread_t start_writer(int fd)
{
    return start(write_late, (void *)(long)fd);
}

APART static void read_fifo(void)
{
    char bytes[2];
    CHECK(mkfifo("the-fifo", 0600) == 0);
    int fd = open("the-fifo", O_RDWR);
    pthread_t writer = start_writer(fd);
    CHECK(read(fd, bytes, 2) == 2);
    pthread_join(writer, NULL);
}

APART static void poll_socket(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(server, (void *)&address, size) == 0 && listen(server, 1) == 0);
    CHECK(getsockname(server, (void *)&address, &size) == 0);
    CHECK(connect(client, (void *)&address, size) == 0);
    pthread_t writer = start_writer(accept(server, NULL, NULL));
    CHECK(poll(&(struct pollfd){client, POLLIN}, 1, -1) == 1);
    pthread_join(writer, NULL);
    printf("port %d\n", ntohs(address.sin_port));
}

static void *drain_late(void *fd)
{
    static char bytes[1 << 16];
    await_others_asleep();
    usleep(BRIEF_US);
    while (read((int)(long)fd, bytes, sizeof bytes) > 0)
        continue;
    return NULL;
}

APART static void print_to_full_pipe(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    FILE *stream = fdopen(ends[1], "w");
    pthread_t reader = start(drain_late, (void *)(long)ends[0]);
    for (int i = 0; i < 20000; i++)
        fprintf(stream, "line %d\n", i);
    fclose(stream);
    pthread_join(reader, NULL);
}

APART static void poll_many(void)
{
    for (int i = 0; i < 12; i++) {
        char name[16];
        snprintf(name, sizeof name, "fifo-%d", i);
        CHECK(mkfifo(name, 0600) == 0);
        int fd = open(name, O_RDWR);
        pthread_t writer = start_writer(fd);
        CHECK(poll(&(struct pollfd){fd, POLLIN}, 1, -1) == 1);
        pthread_join(writer, NULL);
    }
}

APART static void read_zeros(void)
{
    static char bytes[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 2000; i++)
        CHECK(read(fd, bytes, i % 100 ? 1 : sizeof bytes) > 0);
}

APART static void *idle(void *unused)
{
    sem_wait(&never);
    return unused;
}

static void kinds(void)
{
    start(idle, NULL);
    await_others_asleep();
    read_fifo();
    poll_socket();
    read_zeros();
    print_to_full_pipe();
    poll_many();
}

APART static void spin(void)
{
    struct timespec from, now;
    await_others_asleep();
    clock_gettime(CLOCK_MONOTONIC, &from);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - from.tv_sec) * 1000000 + (now.tv_nsec - from.tv_nsec) / 1000 < LONG_US);
}

APART static void *rebuild(void *unused)
{
    pthread_rwlock_wrlock(&table);
    pthread_barrier_wait(&meeting);
    spin();
    spin();
    pthread_rwlock_unlock(&table);
    return unused;
}

/* Called so often that it is only counted by the time that it waits. */
APART static void look_up(void)
{
    pthread_rwlock_rdlock(&table);
    sink++;
    pthread_rwlock_unlock(&table);
    sink++;
}

static void counted(void)
{
    for (int i = 0; i < 4000000; i++)
        look_up();
    pthread_t writer = start(rebuild, NULL);
    pthread_barrier_wait(&meeting);
    look_up();
    pthread_join(writer, NULL);
}

static void *end_when_stuck(void *unused)
{
    await_others_asleep();
    raise(SIGALRM);
    return unused;
}

APART static void *right_then_left(void *unused)
{
    pthread_mutex_lock(&right);
    pthread_barrier_wait(&meeting);
    pthread_mutex_lock(&left);
    return unused;
}

APART static void left_then_right(void)
{
    pthread_mutex_lock(&left);
    start(right_then_left, NULL);
    pthread_barrier_wait(&meeting);
    start(end_when_stuck, NULL);
    pthread_mutex_lock(&right);
    sink++;
}

static struct {
    long rows;
    struct {
        char name[8];
        pthread_mutex_t lock;
    } shards[2][3];
} store;

APART static void *move_row(void *from)
{
    pthread_mutex_lock(&store.shards[1][(long)from].lock);
    pthread_barrier_wait(&meeting);
    pthread_mutex_lock(&store.shards[1][2 - (long)from].lock);
    return NULL;
}

/* In a ring, it then saves a snapshot. */
static void be_stuck(void)
{
    usleep(100000); /* so that the threads' own times are far from the trace's */
    start(move_row, (void *)0);
    start(move_row, (void *)2);
    await_others_asleep();
    CHECK(system("callsight snapshot $PPID >/dev/null 2>&1") != -1);
}

static mtx_t *accounts;

APART static void *transfer(void *from)
{
    CHECK(mtx_lock(from) == thrd_success);
    pthread_barrier_wait(&meeting);
    CHECK(mtx_lock(from == accounts ? accounts + 1 : accounts) == thrd_success);
    return NULL;
}

APART static void *finish_work(void *unused)
{
    pthread_mutex_lock(&left);
    return unused;
}

APART static void *read_nothing(void *fd)
{
    char byte;
    CHECK(read((int)(long)fd, &byte, 1) == 1);
    return NULL;
}

/* Two deadlocks, and a thread that is only idle. */
APART static void shut_down(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[0], 40) == 40);
    start(read_nothing, (void *)40L);
    accounts = calloc(2, sizeof *accounts);
    for (int i = 0; i < 2; i++)
        CHECK(mtx_init(&accounts[i], mtx_plain) == thrd_success);
    start(transfer, accounts);
    start(transfer, accounts + 1);
    pthread_mutex_lock(&left);
    pthread_t worker = start(finish_work, NULL);
    start(end_when_stuck, NULL);
    pthread_join(worker, NULL);
    sink++;
}

static sigjmp_buf landing;
static volatile int jumps, cleaned;

APART static void on_alarm(int number)
{
    sink = number;
    if (jumps)
        siglongjmp(landing, 1);
}

static void alarm_soon(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, LONG_US}, {0, LONG_US}}, NULL);
}

APART static void be_interrupted(void)
{
    alarm_soon();
    CHECK(sem_wait(&never) == -1 && errno == EINTR);
    if (!sigsetjmp(landing, 1)) {
        jumps = 1;
        pause();
    }
    jumps = 0;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void clean(void *lock)
{
    cleaned = pthread_mutex_unlock(lock) == 0;
}

APART static void *be_cancelled(void *lock)
{
    static pthread_cond_t nothing = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(lock);
    pthread_cleanup_push(clean, lock);
    pthread_barrier_wait(&meeting);
    for (;;)
        pthread_cond_wait(&nothing, lock);
    pthread_cleanup_pop(0);
}

static void *take_and_end(void *lock)
{
    pthread_mutex_lock(lock);
    return NULL;
}

APART static void misuse_locks(void)
{
    static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, robust;
    pthread_mutexattr_t attributes;
    pthread_t thread = start(be_cancelled, &checked);
    pthread_barrier_wait(&meeting);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    CHECK(cleaned && pthread_mutex_unlock(&checked) == EPERM);
    CHECK(pthread_mutex_lock(&checked) == 0);
    CHECK(pthread_mutex_lock(&checked) == EDEADLK);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_join(start(take_and_end, &robust), NULL);
    CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD && pthread_mutex_unlock(&robust) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
}

static void behaviour(void)
{
    errno = EDOM;
    CHECK(usleep(1000) == 0 && errno == EDOM);
    CHECK(open((const char *)(long)sink + 8, O_RDONLY) == -1 && errno == EFAULT);
    CHECK(dlsym(RTLD_DEFAULT, "usleep") == (void *)usleep);
    be_interrupted();
    misuse_locks();
    pthread_mutex_lock(&left);
    if (fork() == 0) {
        pthread_mutex_unlock(&left);
        usleep(1000);
        _exit(0);
    }
    CHECK(wait(NULL) > 0);
}

APART static void nap_often(void)
{
    for (int i = 0; i < 300; i++)
        usleep(30);
    nanosleep(&(struct timespec){0, 2000000}, NULL);
}

APART static void call_plugin(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_LAZY);
    CHECK(plugin);
    ((void (*)(void))dlsym(plugin, "doze"))();
    dlclose(plugin);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"kinds", kinds},        {"counted", counted},     {"deadlock", left_then_right},
                  {"shutdown", shut_down}, {"behaviour", behaviour}, {"plugin", call_plugin},
                  {"stuck", be_stuck},     {"naps", nap_often}};
    pthread_barrier_init(&meeting, NULL, 2);
    sem_init(&never, 0, 0);
    for (size_t i = 0; count == 2 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(arguments[1], scenes[i].name) == 0)
            scenes[i].play();
    puts("done");
    return 0;
}
