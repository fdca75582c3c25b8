/* Makes hot calls in the way that its argument names. The test knows how many. */
#define _GNU_SOURCE
#include "../../cli/waits_programs/asleep.h"
#undef UNTRACED
#include "program.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* The test looks functions up by their symbols, so there must be no clones. */
#ifndef __clang__
#undef KEPT
#define KEPT static __attribute__((noipa))
#endif

/* Enough for the hooks to use up what they may cost for free, on any machine. */
#ifndef HOT
#define HOT 3000000
#define BRANCH_DEPTH 21
#endif

static volatile long sink;

KEPT void tiny(void)
{
    EFFECT();
}

KEPT void repeat(long times)
{
    while (times-- > 0)
        tiny();
}

INLINED void pause_inlined(void)
{
    usleep(1000);
}

KEPT void slow_path(void)
{
    usleep(20000);
    EFFECT();
}

/* Too short to be timed, but now and then it calls one that is not. */
KEPT void relay(long turn)
{
    if (turn == HOT - 2)
        pause_inlined();
    if (turn == HOT - 1)
        slow_path();
    EFFECT();
}

KEPT void request(int number)
{
    repeat(20000);
    if (number == 777)
        slow_path();
    EFFECT();
}

/* Its outermost call is open while it changes over, and goes on for long afterwards. */
KEPT void branch(int depth, int is_outermost)
{
    if (depth > 0) {
        branch(depth - 1, 0);
        branch(depth - 1, 0);
    }
    if (is_outermost)
        usleep(20000);
    EFFECT();
}

static int gate[2];

KEPT void maybe_wait(int waits)
{
    char byte;
    if (waits)
        sink = write(gate[1], "", 1) + read(gate[1], &byte, 1);
    EFFECT();
}

KEPT void *waiter(void *unused)
{
    maybe_wait(1);
    return unused;
}

KEPT void *worker(void *times)
{
    repeat((long)times);
    return NULL;
}

UNTRACED void *worker_once_joined(void *times)
{
    await_others_asleep();
    return worker(times);
}

UNTRACED void *untraced_worker(void *unused)
{
    tiny();
    return unused;
}

static volatile long alarms;

KEPT void on_alarm(int number)
{
    (void)number;
    tiny();
    if (++alarms < 200)
        alarm_in(50);
}

KEPT void skipped(void)
{
    repeat(1000);
    EFFECT();
}

UNTRACED void run_threads(void *(*body)(void *), long times, int count)
{
    pthread_t threads[8];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, body, (void *)(times * (i + 1)));
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

UNTRACED void wait_in_other_thread(void)
{
    pthread_t thread;
    char byte;
    socketpair(AF_UNIX, SOCK_STREAM, 0, gate);
    pthread_create(&thread, NULL, waiter, NULL);
    sink = read(gate[0], &byte, 1);
    for (long i = 0; i < HOT; i++)
        maybe_wait(0);
    usleep(20000);
    sink = write(gate[0], "", 1);
    pthread_join(thread, NULL);
}

/* Whether a binary exit hook's call, which a return follows on x86-64, has become a return. */
UNTRACED int has_lost_exit(const unsigned char *before, const unsigned char *now, size_t size)
{
    for (size_t i = 0; i + 5 < size; i++)
        if (before[i] == 0xe8 && before[i + 5] == 0xc3 && now[i] == 0xc3)
            return 1;
    return 0;
}

UNTRACED void count_in_child(int is_raw)
{
    pid_t child = is_raw ? _Fork() : fork();
    repeat(child ? 100000 : 200000);
    if (!child)
        _exit(0);
    waitpid(child, NULL, 0);
}

UNTRACED void forbid_mprotect(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {4, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        exit(verdict(0));
}

UNTRACED void call_plugin(long times)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    ((void (*)(long))dlsym(plugin, "plugin_repeat"))(times);
    dlclose(plugin);
}

#ifdef PLUGIN
void plugin_repeat(long times)
{
    repeat(times);
}
#else

#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char **argv)
{
    unsigned char before[64];
    (void)argc;
    memcpy(before, (const void *)tiny, sizeof before);
    if (IS("confined"))
        forbid_mprotect();
    if (IS("endless")) {
        fprintf(stderr, "%d\n", (int)getpid());
        for (;;)
            tiny();
    }
    if (IS("threads"))
        run_threads(worker, HOT, 4);
    else if (IS("joined"))
        run_threads(worker_once_joined, HOT, 1);
    else if (IS("waiting"))
        wait_in_other_thread();
    else if (IS("recursion"))
        branch(BRANCH_DEPTH, 1);
    else if (IS("plugins"))
        for (int i = 0; i < 3; i++)
            call_plugin(HOT);
    else if (IS("requests"))
        for (int number = 0; number < 1000; number++)
            request(number);
    else if (IS("relay"))
        for (long turn = 0; turn < HOT; turn++)
            relay(turn);
    else
        repeat(IS("brief") ? 20000 : HOT);

    if (IS("threads"))
        run_threads(untraced_worker, 0, 8);
    if (IS("children")) {
        count_in_child(0);
        count_in_child(1);
    }
    if (IS("signals")) {
        long calls = 0;
        handle(SIGALRM, on_alarm, 0);
        for (alarm_in(50); alarms < 200; calls++)
            tiny();
        fprintf(stderr, "%ld\n", calls);
    }
    if (IS("narrowed")) {
        skipped();
        repeat(10);
    }
    if (IS("joined"))
        return verdict(has_lost_exit(before, (const void *)tiny, sizeof before));
    if (IS("code"))
        return verdict(memcmp(before, (const void *)tiny, sizeof before) != 0);
    verdict(1);
    if (IS("killed"))
        raise(SIGKILL);
    return 0;
}

#endif
