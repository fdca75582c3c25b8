/* Texts and arguments that no well-behaved program would give. */
#include "callsight.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void mark_with(const char *text, size_t size)
{
    callsight_zone_begin_at(text, text, text, 1, 0xffffffff);
    callsight_zone_text(text, size);
    callsight_zone_name(text, size);
    callsight_zone_value(1);
    callsight_message(text, size, 0xffffffff);
    callsight_zone_end();
    callsight_frame(text);
    callsight_frame(text);
    callsight_plot_config(text, 99, -1, -1, 0);
    callsight_plot(text, 1e300);
    callsight_plot(text, NAN);
    callsight_app_info(text, size);
    callsight_thread_name(text);
}

int main(void)
{
    static char bytes[256], longest[2048 + 1], too_long[30000 + 1];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(255 - i);
    memset(longest, 'x', sizeof longest - 1);
    for (size_t i = 0; i + 1 < sizeof too_long; i += 2) {
        too_long[i] = '\xc3';
        too_long[i + 1] = '\xa9';
    }
    mark_with(NULL, 5);
    mark_with(longest, CALLSIGHT_UNTIL_NUL);
    mark_with(too_long, sizeof too_long - 1);
    mark_with("before\0after", 12);
    mark_with(bytes, sizeof bytes);
    mark_with("\x1b]0;title\a\x1b[2J\xc2\x9b\r\n\"</script>;\\", CALLSIGHT_UNTIL_NUL);
    callsight_zone_begin_id(123456);
    callsight_zone_value(1);
    callsight_zone_end();
    callsight_zone_text("in no zone", 10);
    callsight_frame_end("never begun");
    puts("ok");
    return 0;
}
