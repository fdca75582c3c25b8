#include "tests/support/support.h"

SANDBOX_SUITE(install);

/* All is built by now, and other tests are running it, so nothing may be built again. */
static void make(const char *arguments)
{
    must("make -C %s BUILD=%s -o all -o %s %s", repository_path(""), build_path("."),
         build_path("./callsight"), arguments);
}

Test(install, an_installed_copy_profiles_a_program_and_uninstalls_cleanly)
{
    make("install PREFIX=\"$PWD/prefix\"");
    must("cp %s %s .", repository_path("tests/demo/Makefile"),
         repository_path("tests/demo/server.c"));
    must("prefix/bin/callsight build && prefix/bin/callsight run -- .callsight/build/server");
    assert_contains(must("prefix/bin/callsight browse --keys 3 --screenshot"), "score_document");
    assert_contains(must("CALLSIGHT_HOME=home prefix/bin/callsight provision --force"), "home/bin");

    write_file("marked.c",
               "#include <tracy/TracyC.h>\n"
               "int main(void) { TracyCZoneN(zone, \"marked\", 1); TracyCZoneEnd(zone); }");
    must("gcc marked.c -o marked -Wl,-rpath,$PWD/prefix/lib "
         "$(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs callsight)");
    must("TRACE_ENABLE=1 TRACE_DIR=marks ./marked");
    cr_assert_eq(row_number(analyze_json("marks"), "marked", "calls"), 1);

    make("uninstall PREFIX=\"$PWD/prefix\"");
    cr_assert_str_empty(must("find prefix ! -type d"));
}
