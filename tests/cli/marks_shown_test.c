/* How the reports and the browser present a program's marks. */
#include "tests/support/support.h"

SANDBOX_SUITE(marks_shown);

static void record(const char *body)
{
    write_file("app.c", formatted("#include <callsight.h>\nint main(void) { %s }\n", body));
    must("callsight cc gcc app.c -o app && callsight run ./app 2>&1");
}

static const char *screen(const char *options)
{
    return must(
        "LC_ALL=C.UTF-8 XDG_CONFIG_HOME=$PWD callsight browse --screenshot --size 160x30 %s",
        options);
}

Test(marks_shown, the_main_set_of_frames_comes_first)
{
    record("for (int i = 0; i < 4; i++) { CALLSIGHT_FRAME_BEGIN(\"audio\"); "
           "CALLSIGHT_FRAME_END(\"audio\"); CALLSIGHT_FRAME(); }");
    assert_contains(screen("--pane frames"), "frames  3 frames");
    assert_contains(screen("--pane frames --keys right"), "audio  4 frames");
    assert_contains(must("callsight analyze"), "\n== frames ==\n");
}

Test(marks_shown, a_tiny_time_per_unit_is_not_zero)
{
    record("CALLSIGHT_ZONE(\"copy\"); CALLSIGHT_ZONE_VALUE(1000000000000000);");
    write_file("screen", screen("--pane functions --filter copy"));
    must("grep -E '[1-9]e-[0-9]+ ns' screen");
}

Test(marks_shown, the_name_of_one_call_is_shown_with_its_text)
{
    record("CALLSIGHT_ZONE(\"request\"); callsight_zone_name(\"GET\", 3); "
           "CALLSIGHT_ZONE_TEXT(\"/index\");");
    assert_contains(must("callsight calls --function request"), "text=\"GET; /index\"");
    assert_contains(screen("--pane timeline --keys 'f request enter'"), "GET; /index");
}
