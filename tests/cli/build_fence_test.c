/* callsight build leaves the user's files alone, with each kind of fence, and copies with care. */
#include "tests/support/support.h"

#include "engine/base/files.h"

#include <unistd.h>

SANDBOX_SUITE(build_fence);

enum {
    MOUNTS,
    LANDLOCK,
    NO_FENCE
};

#define LINK_APP "app: main.c\n\t$(CC) -o $@ main.c\n"

static void write_project(void)
{
    write_file("p/main.c", "int main(void) { return 0; }\n");
    write_file("p/Makefile", LINK_APP);
    write_file("p/mine", "mine\n");
    write_file("beside/theirs", "theirs\n");
}

/* The command that builds behind that fence. Skips the test where the system has none such. */
static const char *build_behind(int fence)
{
    must("gcc -o without %s", repository_path("tests/cli/build_programs/without.c"));
    const char *build = formatted("./without %d callsight build p", fence);
    if (fence == MOUNTS &&
        shell("unshare -m true || { [ $(id -u) != 0 ] && unshare -rm true; }").status)
        cr_skip_test("this system allows no mount namespace");
    if (fence == LANDLOCK && strstr(shell("%s --target mine", build).err, "allows neither"))
        cr_skip_test("this system has no Landlock");
    must("rm -rf p/.callsight");
    return build;
}

static const char *listing(void)
{
    return must(
        "find p beside -name .callsight -prune -o ! -type d -printf '%%p %%C@ %%s\\n' | sort");
}

/* $(HERE) is the real project, by a way that the Makefile's text does not show. */
static void check_stopped(const char *build, const char *recipe, const char *named)
{
    write_file("p/Makefile", formatted("HERE := $(shell cat where)\nall:\n\t%s\n", recipe));
    const char *before = listing();
    Outcome stopped = shell("%s", build);
    cr_assert_neq(stopped.status, 0, "%s", recipe);
    cr_assert_str_eq(listing(), before, "%s", recipe);
    const char *message = strstr(stopped.err, "stopped from writing outside its copy");
    cr_assert_not_null(message, "%s: %s", recipe, stopped.err);
    assert_contains(message, named);
    assert_contains(message, "callsight build -- CMD");
}

static void check_routes(int fence)
{
    static const struct {
        const char *recipe, *named;
        int weakest_fence;
    } routes[] = {
        {"$(CC) -o $(HERE)/mine main.c", "p/mine", NO_FENCE},
        {"$(CC) -MD -MF $(HERE)/mine -c main.c", "p/mine", NO_FENCE},
        {"ln -sf $(HERE)/new l && $(CC) -o l main.c", "write l", NO_FENCE},
        {"cd $(HERE) && $(CC) -c main.c", "main.o", NO_FENCE},
        {"cp main.c $(HERE)/mine", "p/mine", LANDLOCK},
        {"cp main.c $$(dirname $(HERE))/beside", "beside/main.c", LANDLOCK},
        {"rm $(HERE)/mine", "p/mine", LANDLOCK},
        {"mv $(HERE)/mine taken", "p/mine", LANDLOCK},
        {"ln $(HERE)/mine hard && echo >hard", "p/mine", LANDLOCK},
        {"ln -sf $(HERE)/mine soft && echo >soft", "soft", LANDLOCK},
        {"cmake -E copy main.c $(HERE)/mine", "p/mine", LANDLOCK},
        {"touch $(HERE)/mine", "p/mine", MOUNTS},
        {"chmod 600 $(HERE)/mine", "p/mine", MOUNTS},
    };
    write_project();
    must("realpath p >p/where");
    const char *build = build_behind(fence);
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (fence <= routes[i].weakest_fence)
            check_stopped(build, routes[i].recipe, routes[i].named);

    write_file("p/Makefile", LINK_APP "\tchmod 600 $$(cat where)/mine\n");
    if (fence != MOUNTS)
        assert_contains(must("%s 2>&1", build), "p/mine was changed while the build ran");

    write_file("p/Makefile", LINK_APP "\techo new >table.bin\n");
    must("truncate -s 40M p/table.bin && %s", build);
    cr_assert_str_eq(must("stat -c %%s p/table.bin p/.callsight/build/table.bin"), "41943040\n4\n");
}

Test(build_fence, mounts_stop_every_change)
{
    check_routes(MOUNTS);
}

Test(build_fence, landlock_stops_writes)
{
    check_routes(LANDLOCK);
}

Test(build_fence, the_launcher_checks_its_outputs_where_the_kernel_cannot)
{
    check_routes(NO_FENCE);
}

/* The project lies directly in the home folder, and then directly in the temporary one. */
static void check_ordinary_build(int fence)
{
    write_project();
    const char *build = build_behind(fence);
    write_file("p/Makefile", LINK_APP "\tt=$$(mktemp) && echo >$$t >/dev/null && mv $$t made\n"
                                      "\tmkdir -p $$KEEP && echo >$$KEEP/file\n"
                                      "\t-cp main.c $$OTHER\n");
    const char *before = listing();
    static const char *const settings[] = {
        "HOME=$PWD KEEP=$PWD/.cache/tool", "TMPDIR=$PWD KEEP=$PWD/cache CCACHE_DIR=$PWD/cache",
        "TMPDIR=$PWD/p KEEP=$PWD/cache CALLSIGHT_BUILD_WRITABLE=$PWD/cache"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *log = must("OTHER=$PWD/beside %s %s --clean 2>&1", settings[i], build);
        assert_contains(log, "the build went on after it was stopped");
        cr_assert_str_eq(listing(), before);
    }
}

Test(build_fence, temporary_files_and_caches_work_behind_mounts)
{
    check_ordinary_build(MOUNTS);
}

Test(build_fence, temporary_files_and_caches_work_behind_landlock)
{
    check_ordinary_build(LANDLOCK);
}

Test(build_fence, a_new_selection_touches_nothing_outside_the_copy)
{
    write_project();
    write_file("p/Makefile", LINK_APP "\trm -rf sub; mkdir sub; $(CC) -o sub/mine main.c\n"
                                      "\trm -r sub; ln -s $$REAL sub\n");
    must("REAL=$PWD/p callsight build p");
    must("echo 'exclude-func other' >p/trace.config && REAL=$PWD/p callsight build p");
    cr_assert_str_eq(read_file("p/mine"), "mine\n");
}

Test(build_fence, the_copy_is_no_more_readable_and_takes_no_more_than_it_needs)
{
    write_project();
    static const char *const files[] = {"p/secrets/key", "noted/a.c",      "data/used",
                                        "data/unused",   "closed/lib/b.h", "mail/inbox"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        write_file(files[i], "\n");
    must("chmod -R go+rX . && chmod 700 p/secrets closed && ln -s ../closed/lib ../mail p");
    write_file("p/Makefile",
               "# see ../noted\n" LINK_APP "\tcat ../data/used lib/b.h\n\tcp lib/b.h lib/made\n");
    must("callsight build p");
    cr_assert_str_eq(
        must("cd p/.callsight/build && stat -c %%a p/secrets p/lib; ls . data; find . -name inbox"),
        "700\n700\n.:\ndata\np\n\ndata:\nused\n");
    cr_assert_not(path_exists("closed/lib/made"));
}

Test(build_fence, link_cycles_are_walked_once)
{
    write_project();
    write_file("beside/a/x.h", "\n");
    must("mkdir p/a p/b p/c beside/b && for i in p/a p/b p/c beside/a beside/b; do "
         "for j in p/a p/b p/c beside/a beside/b . p; do "
         "ln -s $PWD/$j $i/to-$(echo $j | tr / -); done; done; ln -s loop p/loop");
    write_file("p/Makefile", LINK_APP
               "\tcat a/to-p-b/to-beside-a/to-p-c/to-beside-a/x.h\n\techo >a/to-p-b/made\n");
    must("callsight build p && callsight build p && test -f p/.callsight/build/b/made");
    cr_assert_not(path_exists("p/b/made"));
}
