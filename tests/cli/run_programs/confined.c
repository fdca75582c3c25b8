/* confined HOW: shuts itself in as servers do, and then calls handle() CALLS times in each of a
 * thread, a child and itself, as far as HOW leaves it those. It prints how many calls it made.
 * Status 77 says that this user or kernel cannot do HOW. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_LIBSECCOMP
#include <seccomp.h>
#endif

enum {
    CALLS = 300000,
    NOBODY = 65534,
    CANNOT = 77
};

static const char *how;
static volatile int sink;

__attribute__((noinline)) void handle(void)
{
    sink++;
}

/* Deep enough that the runtime needs more memory. */
__attribute__((noinline)) void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    sink++;
}

__attribute__((noinline)) void slow(int turns)
{
    while (turns-- > 0)
        sink++;
}

__attribute__((noinline)) void *serve(void *unused)
{
    descend(5000);
    for (int i = 0; i < CALLS; i++)
        handle();
    return unused;
}

static int is(const char *word)
{
    return strcmp(how, word) == 0;
}

static void need(int result)
{
    if (result < 0)
        exit(CANNOT);
}

/* The listed calls get `listed`, and all others `rest`. */
static void filter(const int *calls, size_t count, unsigned listed, unsigned rest)
{
    struct sock_filter steps[32] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    for (size_t i = 0; i < count; i++)
        steps[1 + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, calls[i], count - i, 0);
    steps[1 + count] = (struct sock_filter)BPF_STMT(BPF_RET, rest);
    steps[2 + count] = (struct sock_filter)BPF_STMT(BPF_RET, listed);
    struct sock_fprog program = {(unsigned short)(count + 3), steps};
    need(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    /* Through a name that the linker does not wrap, as from a library without hooks. */
    extern int __real_prctl(int option, ...);
    if (is("unseen"))
        need(__real_prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
    else if (is("errno") || is("allow-list"))
        need((int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
    else
        need(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

static void allow_only_writing(void)
{
#ifdef WITH_LIBSECCOMP
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_KILL_PROCESS);
    seccomp_rule_add(context, SCMP_ACT_ALLOW, SYS_write, 1, SCMP_A0(SCMP_CMP_EQ, 1));
    seccomp_rule_add(context, SCMP_ACT_ALLOW, SYS_exit_group, 0);
    need(seccomp_load(context));
#else
    filter((int[]){SYS_write, SYS_exit_group}, 2, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
#endif
}

static void confine(void)
{
    if (is("setuid") || is("exec") || is("close-exec"))
        need(setuid(NOBODY));
    if (is("chroot"))
        need(chroot("jail") || chdir("/") ? -1 : 0);
    if (is("closed") || is("close-exec"))
        for (int fd = 3; fd < 2000; fd++)
            close(fd);
    if (is("closed"))
        need(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}));
    if (is("no-growth"))
        need(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}));
    if (is("namespaces")) {
        need(unshare(CLONE_NEWNS));
        need(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
        need(mount("none", getenv("TRACE_DIR"), "tmpfs", 0, NULL));
    }
    if (is("kill") || is("unseen"))
        filter((int[]){SYS_openat}, 1, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
    if (is("errno"))
        filter((int[]){SYS_openat}, 1, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW);
    if (is("harmless"))
        filter((int[]){SYS_ptrace}, 1, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
    if (is("allow-list"))
        allow_only_writing();
    if (is("strict"))
        need(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
    if (is("no-clock"))
        need(prctl(PR_SET_TSC, PR_TSC_SIGSEGV));
}

static void start_child(char *program)
{
    char *words[] = {program, "worker", NULL}, *own[] = {"PATH=/bin", NULL};
    pid_t child;
    if (is("namespaces"))
        need(unshare(CLONE_NEWPID));
    if (is("spawn-own"))
        posix_spawn(&child, program, NULL, NULL, words, own);
    else if (fork() == 0) {
        if (is("exec") || is("close-exec"))
            execv(program, words);
        if (is("exec-own"))
            execle(program, program, "worker", NULL, own);
        serve(NULL);
        if (is("exec-plain"))
            execle("/bin/true", "true", NULL, own);
        _exit(0);
    }
    wait(NULL);
}

int main(int count, char **words)
{
    char line[32];
    how = words[1];
    int is_alone = is("allow-list") || is("strict") || is("worker");
    int length = snprintf(line, sizeof line, "%d\n", is_alone ? CALLS : 3 * CALLS);
    confine();
    if (!is_alone) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve, NULL);
        pthread_join(thread, NULL);
        start_child(words[0]);
    }
    serve(NULL);
    if (!is("worker") && write(STDOUT_FILENO, line, (size_t)length) != length)
        return 1;
    for (int i = 1; count > 2 && i <= 3; i++)
        slow(i * 20000000);
    if (count > 2 && strcmp(words[2], "wait") == 0)
        pause();
    if (is("strict"))
        syscall(SYS_exit, 0);
    return 0;
}
