/* Scenes whose allocations are known. None uses stdio, which allocates too. */
// NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-optin.portability.UnixAPI): on purpose
#define _GNU_SOURCE
#include <alloca.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEEN __attribute__((noinline))

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 2;
static const char *volatile nine_letters = "123456789";

/* The compiler cannot tell that the block is never used. */
static inline __attribute__((always_inline)) void *used(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

SEEN void *take(size_t size)
{
    return used(malloc(size));
}

SEEN void churn(int times)
{
    for (int i = 0; i < times; i++)
        free(used(malloc(24)));
}

SEEN void leak(void)
{
    for (int i = 0; i < 3; i++)
        kept = take(1000);
}

SEEN void swell(void)
{
    void *blocks[10];
    for (int i = 0; i < 10; i++)
        blocks[i] = take(100000);
    for (int i = 0; i < 10; i++)
        free(blocks[i]);
}

/* Seven blocks of 1,000 bytes in all, and three calls that fail. */
SEEN void every_kind(void)
{
    void *block = NULL;
    free(used(calloc(10, 10)));
    free(used(aligned_alloc(64, 128)));
    free(used(memalign(64, 72)));
    if (posix_memalign(&block, 64, 100) != 0)
        _exit(3);
    block = used(realloc(used(block), 200));
    if (used(realloc(used(block), too_much)) || used(malloc(too_much)) || errno != ENOMEM ||
        used(calloc(too_much, 4)))
        _exit(4);
    free(used(reallocarray(block, 30, 10)));
    free(used(realloc(used(NULL), 100)));
    free(used(NULL));
}

SEEN void copy_text(void)
{
    free(used(strdup(nine_letters)));
}

/* These two have frames of one size, so only a return address tells their paths apart. */
SEEN void left(void)
{
    free(take(1));
    kept = NULL;
}

SEEN void right(void)
{
    free(take(2));
    kept = NULL;
}

SEEN void at_any_depth(size_t depth)
{
    used(alloca(depth));
    right();
    kept = NULL;
}

SEEN void turns(void)
{
    for (size_t i = 0; i < 3000; i++) {
        (i % 3 ? left : right)();
        at_any_depth(i % 5 * 16);
    }
}

SEEN void *produce(void *unused)
{
    (void)unused;
    churn(50000);
    return used(take(500));
}

SEEN void threads(void)
{
    pthread_t workers[4];
    void *block;
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, produce, NULL);
    for (int i = 0; i < 4; i++) {
        pthread_join(workers[i], &block);
        free(block);
    }
}

SEEN void forks(void)
{
    void *inherited = take(7000);
    if (fork() == 0) {
        free(inherited);
        churn(5);
        _exit(0);
    }
    wait(NULL);
}

int main(int count, char **words)
{
    const char *scene = count > 1 ? words[1] : "";
    leak();
    swell();
    churn(count > 2 ? atoi(words[2]) : 200000);
    every_kind();
    copy_text();
    if (strcmp(scene, "threads") == 0)
        threads();
    if (strcmp(scene, "turns") == 0)
        turns();
    if (strcmp(scene, "forks") == 0)
        forks();
    if (strcmp(scene, "killed") == 0)
        raise(SIGKILL);
    return 0;
}
// NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-optin.portability.UnixAPI)
