/* Calls whose page faults are known. The argument names what to do with them. */
#include "program.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum {
    CALLS = 10,
    THREADS = 3
};

UNTRACED void touch(size_t pages)
{
    size_t page = (size_t)getpagesize(), size = pages * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    munmap((void *)memory, size);
}

KEPT void touch_64(void)
{
    touch(64);
    EFFECT();
}

KEPT void tiny(void)
{
    EFFECT();
}

KEPT void uncounted(void)
{
    EFFECT();
}

/* Its calls fill many pages of the trace, which are none of its own. */
KEPT void outer(void)
{
    touch(8);
    for (int i = 0; i < 20000; i++)
        uncounted();
    touch_64();
    EFFECT();
}

KEPT void recurse(int depth)
{
    touch(4);
    if (depth > 1)
        recurse(depth - 1);
    EFFECT();
}

KEPT void spin(void)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec < 500000);
}

KEPT void nap(void)
{
    usleep(50000);
    EFFECT();
}

UNTRACED void *repeat(void *unused)
{
    for (int i = 0; i < CALLS; i++)
        touch_64();
    return unused;
}

UNTRACED int nested(void)
{
    for (int i = 0; i < CALLS; i++) {
        outer();
        recurse(3);
    }
    return 1;
}

UNTRACED int timed(void)
{
    for (int i = 0; i < 100; i++)
        spin();
    for (int i = 0; i < 1000; i++)
        tiny();
    nap();
    return 1;
}

UNTRACED int open_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 4096; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

/* Neither an ended thread nor a parent leaves a descriptor behind. */
UNTRACED int family(void)
{
    pthread_t threads[THREADS];
    int status;
    repeat(NULL);
    int before = open_descriptors();
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, repeat, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (fork() == 0) {
        touch(1);
        repeat(NULL);
        _exit(open_descriptors() != before);
    }
    wait(&status);
    repeat(NULL);
    return status == 0 && open_descriptors() == before;
}

static int ends[2], taken[16], taken_count;

/* Puts a pipe in the place of every descriptor that is not the program's. */
KEPT void take_descriptors(void)
{
    for (int fd = ends[1] + 1; fd < 4096 && taken_count < 16; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            taken[taken_count++] = dup2(ends[0], fd);
}

UNTRACED int closing(void)
{
    char sent[256] = "the program's own", received[sizeof sent];
    closefrom(3);
    repeat(NULL);
    int intact = pipe2(ends, O_NONBLOCK) == 0 && ends[0] == 3 &&
                 write(ends[1], sent, sizeof sent) == sizeof sent;
    take_descriptors();
    repeat(NULL);
    for (int i = 0; i < taken_count; i++)
        intact = intact && fcntl(taken[i], F_GETFD) == 0;
    intact = intact && taken_count > 0 && read(ends[0], received, sizeof sent) == sizeof sent;
    closefrom(3);
    repeat(NULL);
    return intact;
}

static ucontext_t scheduler, coroutine;
static jmp_buf landing;

KEPT void yielding(void)
{
    touch(16);
    swapcontext(&coroutine, &scheduler);
    tiny();
    touch(16);
    EFFECT();
}

KEPT void jumping(void)
{
    touch_64();
    longjmp(landing, 1);
}

KEPT void coroutine_body(void)
{
    yielding();
    EFFECT();
}

UNTRACED int detours(void)
{
    static char stack[1 << 16];
    memset(stack, 1, sizeof stack);
    context_create(&coroutine, coroutine_body, stack, sizeof stack, &scheduler);
    swapcontext(&scheduler, &coroutine);
    repeat(NULL);
    swapcontext(&scheduler, &coroutine);
    if (!setjmp(landing))
        jumping();
    repeat(NULL);
    return 1;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } cases[] = {{"nested", nested},
                 {"timed", timed},
                 {"family", family},
                 {"closing", closing},
                 {"detours", detours}};
    touch(1); /* the first use of libc has page faults of its own */
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(arguments[1], cases[i].name) == 0)
            return verdict(cases[i].run());
    return verdict(repeat(NULL) == NULL);
}
