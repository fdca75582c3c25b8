#include "step.h"

int main(void)
{
    int sum = 0;
    for (int i = 0; i < 10; i++)
        sum += step(i);
    return sum != 45;
}
