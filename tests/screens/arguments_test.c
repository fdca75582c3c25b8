/* Arguments in the Timeline pane: shown with the call, and searched. */
#include "tests/screens/screens_support.h"

SCREENS_SUITE(timeline_arguments);

static const char *timeline_after(const char *keys)
{
    return screen_after(formatted("<size:160x48> %s", keys), "--pane timeline");
}

Test(timeline_arguments, are_shown_and_searched)
{
    must("callsight cc gcc -O2 -w %s -o app",
         repository_path("tests/cli/arguments_programs/server.c"));
    must("callsight run --args 'handle:size,request->path,return' -- ./app");
    assert_contains(timeline_after("/ s i z e = 6 1 enter n"),
                    "(size=61, request->path=\"/a\") = 200");
    assert_contains(timeline_after("/ s i z e = 6 1 enter n n"), "This is the only such call");
    assert_contains(timeline_after("/ r e p o r t enter n"), "request->path=\"/report\") = 20");
    assert_contains(timeline_after("/ s i z e = 1 0 0 enter n"), "No call matches size=100");
    const char *sheet = timeline_after("/ s i z e = 6 1 enter n i");
    assert_contains(sheet, "request->path  \"/a\"");
}
