/* Each slow_ function sleeps for 20 ms, and is then left in its own way. So does main, after each
 * catch. The quick_ ones do not sleep. */
#include "program.h"

#include <vector>

#define NAMED extern "C" __attribute__((noinline))
#define NAP() usleep(20000)

std::vector<int> empty;
volatile int index_of_nothing;
pthread_barrier_t has_slept;

NAMED void quick_release()
{
    EFFECT();
}
NAMED void quick_throw()
{
    throw 1;
}

struct Release {
    ~Release()
    {
        quick_release();
    }
};
struct Flush {
    __attribute__((always_inline)) ~Flush()
    {
        NAP();
    }
};

NAMED int slow_library_throw()
{
    NAP();
    return empty.at(index_of_nothing);
}

NAMED void slow_rethrow()
{
    try {
        throw 1;
    } catch (int) {
        NAP();
        throw;
    }
}

NAMED void slow_cleanup()
{
    Flush flush;
    quick_throw();
}

NAMED void slow_exit()
{
    NAP();
    pthread_exit(NULL);
}

NAMED void slow_cancelled()
{
    NAP();
    pthread_barrier_wait(&has_slept);
    pause();
}

NAMED void *worker(void *body)
{
    Release release;
    ((void (*)())body)();
    return NULL;
}

int main()
{
    pthread_t thread;
    try {
        slow_library_throw();
    } catch (...) {
        NAP();
    }
    try {
        slow_rethrow();
    } catch (...) {
        NAP();
    }
    try {
        slow_cleanup();
    } catch (...) {
        NAP();
    }
    pthread_create(&thread, NULL, worker, (void *)slow_exit);
    pthread_join(thread, NULL);
    pthread_barrier_init(&has_slept, NULL, 2);
    pthread_create(&thread, NULL, worker, (void *)slow_cancelled);
    pthread_barrier_wait(&has_slept);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    return verdict(1);
}
