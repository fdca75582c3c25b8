/* Ends, as another thread's exit may end it, while a buffer is appended to a new segment: after as
 * many bytes of that file as the first argument says. The second is the number of steps that each
 * thread takes. Leaves the number of steps taken in the file "steps". */
#include "program.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static long (*real_syscall)(long, ...);
static size_t bytes_left;
static int is_doomed;
static long steps;

UNTRACED void write_or_die(long fd, const void *bytes, size_t size)
{
    real_syscall(SYS_write, fd, bytes, size < bytes_left ? size : bytes_left);
    if (size < bytes_left) {
        bytes_left -= size;
        return;
    }
    FILE *file = fopen("steps", "w");
    fprintf(file, "%ld", steps);
    _exit(verdict(fclose(file) == 0));
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
__attribute__((no_instrument_function)) long syscall(long number, ...)
{
    long argument[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        argument[i] = va_arg(list, long);
    va_end(list);
    if (!real_syscall)
        *(void **)&real_syscall = dlsym(RTLD_NEXT, "syscall");
    if (is_doomed && number == SYS_write) {
        write_or_die(argument[0], (const void *)argument[1], (size_t)argument[2]);
        return argument[2];
    }
    if (is_doomed && number == SYS_writev) {
        const struct iovec *first = (const struct iovec *)argument[1];
        write_or_die(argument[0], first->iov_base, first->iov_len);
        return (long)first->iov_len;
    }
    return real_syscall(number, argument[0], argument[1], argument[2], argument[3], argument[4],
                        argument[5]);
}

KEPT void step(void)
{
    is_doomed = 1;
    steps++;
}

KEPT void *worker(void *count)
{
    for (long left = strtol(count, NULL, 10); left > 0; left--)
        step();
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    if (count != 3)
        return verdict(0);
    bytes_left = strtoul(arguments[1], NULL, 10);
    /* An ended thread is stored when a later one starts. */
    for (int i = 0; i < 1000; i++) {
        pthread_create(&thread, NULL, worker, arguments[2]);
        pthread_join(thread, NULL);
    }
    return verdict(0);
}
