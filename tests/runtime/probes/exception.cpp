// Throws through three frames 100 times, with a destructor and a rethrow on the
// way. The catching frame then sleeps 50 ms in after().
#include <cstdio>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int caught, cleaned;

static NOINLINE void cleanup()
{
    cleaned = cleaned + 1;
}
static NOINLINE void recover()
{
    caught = caught + 1;
}
static NOINLINE void after()
{
    usleep(50000);
}

struct Guard {
    NOINLINE ~Guard()
    {
        cleanup();
    }
};

static NOINLINE void level3()
{
    throw 42;
}

static NOINLINE void level2()
{
    Guard guard;
    level3();
}

static NOINLINE void level1()
{
    try {
        level2();
    } catch (...) {
        throw;
    }
}

static NOINLINE void driver()
{
    for (int i = 0; i < 100; i++) {
        try {
            level1();
        } catch (int) {
            recover();
        }
    }
    after();
}

int main()
{
    driver();
    bool ok = caught == 100 && cleaned == 100;
    std::puts(ok ? "ok" : "FAIL");
    return !ok;
}
