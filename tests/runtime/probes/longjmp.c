/* longjmp out of three nested frames, 100 times. The frame that called setjmp
 * then sleeps 50 ms in after(); none of that belongs to the abandoned frames. */
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static jmp_buf target;
static volatile int landed;

static NOINLINE void level3(void)
{
    longjmp(target, 1);
}
static NOINLINE void level2(void)
{
    level3();
}
static NOINLINE void level1(void)
{
    level2();
}
static NOINLINE void recover(void)
{
    landed++;
}
static NOINLINE void after(void)
{
    usleep(50000);
}

static NOINLINE void driver(void)
{
    if (setjmp(target) != 0)
        recover();
    if (landed < 100)
        level1();
    after();
}

int main(void)
{
    driver();
    puts(landed == 100 ? "ok" : "FAIL");
    return landed != 100;
}
