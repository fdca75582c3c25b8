/* Two swapcontext coroutines on their own stacks yield from nested frames 100
 * times each, so calls on one thread do not return in last-in, first-out order. */
#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

static ucontext_t scheduler, contexts[2];
static char stacks[2][256 * 1024];
static volatile int produced, consumed;

static NOINLINE void yield(int id)
{
    swapcontext(&contexts[id], &scheduler);
}
static NOINLINE void resume(int id)
{
    swapcontext(&scheduler, &contexts[id]);
}
static NOINLINE void produce(void)
{
    produced++;
    yield(0);
}
static NOINLINE void consume(void)
{
    consumed++;
    yield(1);
}

static NOINLINE void producer(void)
{
    for (int i = 0; i < 100; i++)
        produce();
}

static NOINLINE void consumer(void)
{
    for (int i = 0; i < 100; i++)
        consume();
}

static NOINLINE void create(int id, void (*body)(void))
{
    getcontext(&contexts[id]);
    contexts[id].uc_stack.ss_sp = stacks[id];
    contexts[id].uc_stack.ss_size = sizeof stacks[id];
    contexts[id].uc_link = &scheduler;
    makecontext(&contexts[id], body, 0);
}

int main(void)
{
    create(0, producer);
    create(1, consumer);
    for (int i = 0; i <= 100; i++) {
        resume(0);
        resume(1);
    }
    int ok = produced == 100 && consumed == 100;
    puts(ok ? "ok" : "FAIL");
    return !ok;
}
