#pragma once

__attribute__((noinline, unused)) static int step(int value)
{
    __asm__ volatile("");
    return value;
}
