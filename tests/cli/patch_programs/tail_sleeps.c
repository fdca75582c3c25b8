/* Wrappers that end in a jump to code with and without hooks. Each sleeps 30 ms, and their caller
 * sleeps for 300 ms after them, which is no part of their time. */
#include <unistd.h>

#define KEPT __attribute__((noinline))

volatile int length = 30000;

KEPT int work(void)
{
    return usleep(length) + length;
}

KEPT int to_library(void)
{
    return usleep(length);
}

KEPT int to_function(void)
{
    return work();
}

KEPT int chained(void)
{
    length++;
    return to_library();
}

int (*volatile pointers[])(void) = {work, to_library};

KEPT int through_pointer(void)
{
    return pointers[0]();
}

int main(void)
{
    int sum = to_function() + through_pointer() + chained();
    sum += pointers[1]();
    usleep(300000);
    return sum == 0;
}
