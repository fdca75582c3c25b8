/* Prints the nanoseconds that one step takes, at best. The argument chooses the step. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 40,
    STEPS = 50000
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static double time_round(const char *step, int fd)
{
    int reads = strcmp(step, "read") == 0, shares = strcmp(step, "rwlock") == 0;
    double start = now_ns();
    char byte;
    for (int i = 0; i < STEPS; i++) {
        if (reads) {
            if (read(fd, &byte, 1) != 1)
                return 0;
        } else if (shares) {
            pthread_rwlock_rdlock(&table);
            pthread_rwlock_unlock(&table);
        } else {
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
        }
    }
    return (now_ns() - start) / STEPS;
}

int main(int count, char **arguments)
{
    const char *step = count > 1 ? arguments[1] : "mutex";
    int fd = open("/dev/zero", O_RDONLY);
    double best = 1e9;
    pthread_t thread;
    /* libc takes a cheaper way until a second thread has been made. */
    if (strcmp(step, "only-thread") != 0 && pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        double ns = time_round(step, fd);
        best = ns < best ? ns : best;
    }
    printf("%.2f\n", best);
    return 0;
}
