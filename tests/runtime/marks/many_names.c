/* More names than the table holds, each used twice. */
#include "callsight.h"

#include <stdio.h>

int main(void)
{
    for (int i = 0; i < 2 * 33000; i++) {
        char name[32];
        snprintf(name, sizeof name, "request %d", i % 33000);
        CALLSIGHT_ZONE_COMPUTED(name);
    }
    puts("ok");
    return 0;
}
