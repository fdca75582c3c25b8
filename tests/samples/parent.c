/* Naps, and reaps a child that crashes. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    usleep(20000);
    if (fork() == 0)
        abort();
    return wait(NULL) < 0;
}
