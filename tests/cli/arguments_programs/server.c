/* Requests, of which those for one path are slow, and pointers of which some are bad.
 * With a number, it first forbids itself that many of the system calls that can test a pointer. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#ifndef SLOW_MS
#define SLOW_MS 30
#endif

enum method {
    GET,
    POST
};

struct request {
    enum method method;
    const char *path;
    struct request *next;
    char user[8];
    int urgent : 1, level : 5;
};

const char *volatile seen;
volatile long sink;

APART int handle(const struct request *request, long size)
{
    sink = size;
    if (strcmp(request->path, "/report") == 0)
        usleep(SLOW_MS * 1000);
    return request->method == GET ? 200 : 201;
}

APART void look(const char *text)
{
    seen = text;
}

APART void pass(const struct request *request)
{
    seen = (const char *)request;
}

static void forbid(int number)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog program = {4, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        _exit(9);
}

int main(int count, char **words)
{
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 'x', 4096);
    mprotect(pages + 4096, 4096, PROT_NONE);
    const int forbidden[] = {SYS_process_vm_readv, SYS_futex, SYS_rt_sigprocmask};
    for (int i = 0; count > 1 && i < 3 && i < words[1][0] - '0'; i++)
        forbid(forbidden[i]);
    for (int i = 0; i < 100; i++) {
        struct request request = {i % 10 ? GET : POST,
                                  i == 40 || i == 77 ? "/report"
                                  : i % 2            ? "/a"
                                                     : "/b",
                                  NULL,
                                  "12345678",
                                  -1,
                                  -7};
        sink = handle(&request, i);
    }
    look("say \"hi\"\n\033[2J");
    look(NULL);
    look((const char *)8);
    look(pages);
    look(pages + 4093);
    look(pages + 4096);
    pass(NULL);
    pass((const struct request *)0x7fff00000000000);
    puts("done");
    return 0;
}
