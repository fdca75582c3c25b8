/* Makes 5000 zones without function hooks, each with a value, text, a plot, a message and a frame.
 */
#define CALLSIGHT_ENABLE
#include "../../../runtime/callsight.h"
#include "program.h"

int main(void)
{
    char text[1500];
    memset(text, 'x', sizeof text - 1);
    text[sizeof text - 1] = '\0';
    for (int i = 0; i < 5000; i++) {
        CALLSIGHT_ZONE("job");
        CALLSIGHT_ZONE_VALUE(3);
        CALLSIGHT_ZONE_TEXT(text + i % 1499);
        CALLSIGHT_PLOT("queue", i);
        CALLSIGHT_MESSAGE(i == 4999 ? "the last job" : "a job");
        CALLSIGHT_FRAME();
    }
    return verdict(1);
}
