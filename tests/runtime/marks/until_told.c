/* Makes marks until the file `stop` exists. What it says of itself comes before any viewer. */
#include "callsight.h"

#include <unistd.h>

int main(void)
{
    CALLSIGHT_APP_INFO("said early");
    CALLSIGHT_THREAD_NAME("named early");
    CALLSIGHT_PLOT_CONFIG("power", CALLSIGHT_PLOT_WATT, 0, 0, 0);
    CALLSIGHT_ZONE("whole run");
    for (int turn = 0; turn < 100000 && access("stop", F_OK) != 0; turn++) {
        CALLSIGHT_ZONE("turn");
        CALLSIGHT_ZONE_VALUE(2);
        CALLSIGHT_PLOT("power", turn);
        usleep(1000);
    }
    return 0;
}
