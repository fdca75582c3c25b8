/* The program behind the patched sample. tests/unit/samples_test.c knows its calls. */
#include <string.h>

#define APART __attribute__((noipa))

static volatile int sum;
static char block[1 << 16];

/* Too cheap to time, so it is counted. */
APART static void leaf(void)
{
    sum++;
}

/* Its time is in the C library, which only samples see. */
APART static void clear(void)
{
    for (int i = 0; i < 20000; i++) {
        memset(block, i, sizeof block - (size_t)(sum & 1));
        sum += block[i];
    }
}

APART static void forward(void)
{
    sum++;
    clear();
}

int main(void)
{
    for (int i = 0; i < 3000000; i++)
        leaf();
    forward();
    return 0;
}
