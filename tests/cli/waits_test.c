/* What calls waited for, and who held the lock. Lengths are checked only from below, since a
 * loaded machine may add to any of them. */
#include "tests/support/support.h"

#include <stdio.h>

SANDBOX_SUITE(waits);

static const char *program(const char *name)
{
    return repository_path(formatted("tests/cli/waits_programs/%s", name));
}

static const char *play(const char *scene, const char *flags)
{
    must("callsight cc gcc -O2 -g -pthread %s %s -o waiter", flags, program("waiter.c"));
    return must("callsight run -- ./waiter %s 2>&1", scene);
}

static const cJSON *first_in(const cJSON *object, const char *list)
{
    const cJSON *first = json_member(object, list)->child;
    cr_assert(first, "%s is empty", list);
    return first;
}

static const cJSON *find_wait(const cJSON *report, const char *caller, const char *function)
{
    for (const cJSON *wait = json_member(report, "waits")->child; wait; wait = wait->next)
        if (strstr(string_in(wait, "caller"), caller) &&
            strcmp(string_in(wait, "function"), function) == 0)
            return wait;
    return NULL;
}

static const char *object_of(const cJSON *report, const char *caller, const char *function)
{
    const cJSON *wait = find_wait(report, caller, function);
    cr_assert(wait, "%s has no wait in %s", caller, function);
    return string_in(wait, "object");
}

/* Returns the holder. */
static const cJSON *assert_worst_lock(const cJSON *report, const char *name, const char *holder,
                                      const char *waiter)
{
    const cJSON *lock = first_in(report, "locks");
    cr_assert_str_eq(string_in(lock, "name"), name);
    cr_assert_str_eq(string_in(first_in(lock, "holders"), "function"), holder);
    cr_assert_str_eq(string_in(first_in(lock, "waiters"), "function"), waiter);
    cr_assert_gt(number_in(first_in(lock, "holders"), "ms"), 10);
    cr_assert_leq(number_in(first_in(lock, "holders"), "ms"), number_in(lock, "wait_ms"));
    return first_in(lock, "holders");
}

static void check_small_workloads(const char *compiler)
{
    must("%s -O2 -g -pthread %s -o two_locks && callsight run -- ./two_locks", compiler,
         program("two_locks.c"));
    const cJSON *report = analyze_json("");
    const cJSON *holder = assert_worst_lock(report, "A", "flush_cache", "request");
    cr_assert_str_eq(first_in(holder, "meanwhile")->valuestring, "usleep");
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "locks")), 1, "B delayed no one");
    cr_assert_str_eq(string_in(find_row(report, "pthread_mutex_lock"), "kind"), "library");
    cr_assert_eq(row_number(report, "pthread_mutex_lock", "calls"), 1);
    const cJSON *findings = json_member(report, "findings");
    int mentions = 0;
    for (const cJSON *finding = findings->child; finding; finding = finding->next)
        mentions += strstr(string_in(finding, "text"), "held by flush_cache") != NULL;
    cr_assert_eq(mentions, 1);
    must("rm two_locks");
    assert_contains(must("callsight calls --function request --slowest 1"),
                    "on A, held by flush_cache");

    must("%s -O2 -g -pthread %s -o convoy && callsight run -- ./convoy", compiler,
         program("convoy.c"));
    holder = assert_worst_lock(analyze_json(""), "m", "update", "update");
    cr_assert_str_eq(first_in(holder, "meanwhile")->valuestring, "flush_log");
}

Test(waits, the_holder_of_a_lock_is_named)
{
    check_small_workloads("callsight cc gcc");
}

Test(waits, so_it_is_in_a_program_that_was_not_rebuilt)
{
#ifndef __x86_64__
    cr_skip_test("only x86-64 is patched");
#endif
    check_small_workloads("gcc");
}

Test(waits, a_counted_function_has_its_waits_with_no_timed_call_around_it)
{
    must("callsight cc gcc -O2 -pthread %s -o pool && callsight run -- ./pool", program("pool.c"));
    const cJSON *report = analyze_json("");
    cr_assert_str_eq(string_in(find_row(report, "task"), "timing"), "counted");
    assert_worst_lock(report, "gate", "main", "task");
}

Test(waits, a_library_that_also_works_without_waiting_is_marked_as_an_estimate)
{
    write_file("app.c", "#include <poll.h>\n#include <time.h>\n"
                        "int main(void) {\n"
                        "    poll(0, 0, 20);\n"
                        "    while (clock() < CLOCKS_PER_SEC / 4)\n"
                        "        for (int i = 0; i < 1000; i++) poll(0, 0, 0);\n"
                        "}\n");
    must("callsight cc gcc -O2 app.c -o app && callsight run -- ./app");
    const cJSON *row = find_row(analyze_json(""), "poll");
    cr_assert_str_eq(string_in(row, "timing"), "counted");
    cr_assert(cJSON_IsTrue(json_member(row, "calls_partial")));
    cr_assert_gt(number_in(row, "cpu_error_ms"), 0);
    assert_contains(must("callsight analyze"), "> marks a count of only the calls that waited");
}

Test(waits, only_calls_that_waited_are_recorded_with_their_objects)
{
    const char *output = play("kinds", "-Wl,-z,now,-z,relro");
    int port = 0;
    cr_assert_eq(sscanf(strstr(output, "port "), "port %d", &port), 1); /* NOLINT(cert-err34-c) */
    const cJSON *report = analyze_json("");
    assert_contains(object_of(report, "read_fifo", "read"), "/the-fifo");
    cr_assert_str_eq(object_of(report, "poll_socket", "poll"),
                     formatted("socket 127.0.0.1:%d", port));
    const cJSON *busy = find_wait(report, "read_zeros", "read");
    cr_assert(!busy || number_in(busy, "waits") < 5, "reads that never slept are no waits");
    cr_assert_str_eq(object_of(report, "idle", "sem_wait"), "never");
    assert_contains(must("callsight analyze --format folded"), "read_fifo;read ");
    assert_contains(object_of(report, "print_to_full_pipe", "write"), "pipe:");
    double polls = 0, groups = 0;
    for (const cJSON *wait = json_member(report, "waits")->child; wait; wait = wait->next) {
        bool is_of_many = strcmp(string_in(wait, "caller"), "poll_many") == 0 &&
                          strcmp(string_in(wait, "function"), "poll") == 0;
        polls += is_of_many ? number_in(wait, "waits") : 0;
        groups += is_of_many;
    }
    cr_assert(polls == 12 && groups <= 5, "minor objects share a row");
}

Test(waits, a_wait_lies_under_a_caller_that_is_only_counted)
{
    play("counted", "");
    const cJSON *report = analyze_json("");
    cr_assert_str_eq(string_in(find_row(report, "look_up"), "timing"), "counted");
    const cJSON *holder = assert_worst_lock(report, "table", "rebuild", "look_up");
    cr_assert_str_eq(first_in(holder, "meanwhile")->valuestring, "spin");
    const char *folded = must("callsight analyze --format folded");
    assert_contains(folded, "look_up;pthread_rwlock_rdlock ");
    assert_lacks(folded, "pthread_rwlock_rdlock;");
    assert_lacks(folded, "counted;pthread_rwlock_rdlock");
}

static void check_cxx(const char *compiler)
{
    must("%s -g -pthread %s -o cache && callsight run -- ./cache", compiler, program("cache.cpp"));
    const cJSON *report = analyze_json("");
    assert_worst_lock(report, "the lock taken in Cache::reload()", "Cache::reload()",
                      "Cache::count()");
    cr_assert_str_eq(object_of(report, "await_opening", "pthread_cond_wait"), "opened");
    assert_contains(object_of(report, "main", "pthread_join"), "thread ");
    cr_assert(find_wait(report, "await_future", "futex"));
    cr_assert_eq(number_in(find_wait(report, "open_once", "pthread_once"), "waits"), 1);
}

Test(waits, the_wrappers_of_cxx_are_seen_through)
{
    check_cxx("callsight cc g++ -O0");
}

Test(waits, so_they_are_without_a_rebuild)
{
#ifndef __x86_64__
    cr_skip_test("only x86-64 is patched");
#endif
    check_cxx("g++ -O2");
}

Test(waits, brief_waits_keep_to_the_overhead_budget)
{
    must("callsight cc gcc -O2 -g -pthread %s -o waiter", program("waiter.c"));
    must("callsight run --overhead 0.01 -- ./waiter naps");
    cr_assert(has_notice(analyze_json(""), "too many to name them all"));
    cr_assert_lt(row_number(analyze_json(""), "usleep", "calls"), 300);
    cr_assert_eq(row_number(analyze_json(""), "nanosleep", "calls"), 1);
    must("callsight run --overhead off -- ./waiter naps");
    cr_assert_eq(row_number(analyze_json(""), "usleep", "calls"), 300);
}

Test(waits, tracys_marks_name_locks_and_show_those_of_the_program)
{
    must(
        "callsight cc g++ -O2 -g -DTRACY_ENABLE -pthread %s -o marked && callsight run -- ./marked",
        program("marked.cpp"));
    const cJSON *locks = json_member(analyze_json(""), "locks");
    cr_assert_eq(cJSON_GetArraySize(locks), 2);
    const cJSON *worse = locks->child, *other = worse->next;
    cr_assert_geq(number_in(worse, "wait_ms"), number_in(other, "wait_ms"));
    assert_contains("the spinner, journal, the spinner",
                    formatted("%s, %s", string_in(worse, "name"), string_in(other, "name")));
    for (const cJSON *lock = locks->child; lock; lock = lock->next) {
        cr_assert_geq(number_in(lock, "wait_ms"), 19);
        cr_assert_eq(number_in(lock, "waits"), 1);
        assert_contains(string_in(first_in(lock, "holders"), "function"), "hold<");
        assert_contains(string_in(first_in(lock, "waiters"), "function"), "want<");
    }
}

Test(waits, a_deadlock_is_reported_as_a_circle)
{
    must("callsight cc gcc -O2 -g -pthread %s -o waiter", program("waiter.c"));
    Outcome run = shell("callsight run -- ./waiter deadlock 2>&1");
    assert_contains(run.out, "deadlock: left_then_right (thread ");
    assert_contains(run.out, "waits for right, held by right_then_left");
    assert_contains(run.out, "which waits for left, held by left_then_right");
    const cJSON *deadlocks = json_member(analyze_json(""), "deadlocks");
    cr_assert_eq(cJSON_GetArraySize(deadlocks), 1);
    cr_assert_eq(cJSON_GetArraySize(deadlocks->child), 2);
}

Test(waits, so_it_is_in_every_mode_with_the_members_that_are_locks)
{
    must("callsight cc gcc -O2 -g -pthread %s -o waiter", program("waiter.c"));
    static const char *const modes[] = {"ring", "summary", "tree"};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        const char *report = must("callsight run --mode %s -- ./waiter stuck", modes[i]);
        assert_contains(report, "deadlock: move_row (thread ");
        assert_contains(report, "waits for store.shards[1][0].lock, held by move_row");
        assert_contains(report, "waits for store.shards[1][2].lock, held by move_row");
        const cJSON *json = analyze_json("");
        const cJSON *lock = first_in(json, "locks");
        cr_assert_gt(number_in(lock->next, "wait_ms"), 0, "%s", modes[i]);
    }
}

Test(waits, totals_say_that_they_have_no_holders)
{
    must(
        "callsight cc gcc -O2 -pthread %s -o two_locks && callsight run --mode tree -- ./two_locks",
        program("two_locks.c"));
    cr_assert(has_notice(analyze_json(""), "totals keep no names or holders of locks"));
}

Test(waits, a_deadlock_may_pass_a_join_or_locks_of_one_name)
{
    must("callsight cc gcc -O2 -g -pthread %s -o waiter", program("waiter.c"));
    Outcome run = shell("callsight run -- ./waiter shutdown 2>&1");
    assert_contains(run.out, "waits to join finish_work (thread ");
    assert_contains(run.out, "waits for left, held by shut_down");
    assert_contains(run.out, "waits for the lock taken in transfer, held by transfer");
    assert_contains(run.out, "which waits for another such lock, held by transfer");
    const cJSON *report = analyze_json("");
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "deadlocks")), 2);
    cr_assert_str_eq(object_of(report, "read_nothing", "read"), "descriptor 40");
}

Test(waits, errors_signals_and_cancellation_are_as_they_were)
{
    assert_contains(play("behaviour", ""), "done\n");
    const cJSON *report = analyze_json("");
    cr_assert_eq(number_in(report, "unmatched_exits"), 0);
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "deadlocks")), 0);
    assert_contains(must("callsight calls --function on_alarm"),
                    "be_interrupted > sem_wait > on_alarm");
}

Test(waits, plugins_are_seen_and_a_programs_own_function_is_left_alone)
{
    write_file("plugin.c",
               "#include <unistd.h>\n"
               "double poll(double half);\n"
               "void doze(void) { usleep(poll(20000)); if (poll(1) != 2) _exit(3); }\n");
    write_file("own.c", "double poll(double half) { return 2 * half; }\n");
    must("gcc -O2 -shared -fPIC plugin.c -o plugin.so && gcc -O2 -shared -fPIC own.c -o libown.so");
    play("plugin", "-Wl,--no-as-needed,-rpath,. -L. -lown");
    cr_assert_geq(number_in(find_wait(analyze_json(""), "", "usleep"), "wait_ms"), 40);
}

Test(waits, a_diff_says_that_an_older_report_has_waits_in_self_time)
{
    play("kinds", "");
    write_file("old.json", "{\"rows\": [{\"function\": \"read_fifo\", \"self_ms\": 30}]}");
    must("callsight analyze --format json > new.json");
    assert_contains(must("callsight diff old.json new.json 2>&1"), "in its caller's self time");
    assert_lacks(must("callsight diff new.json new.json 2>&1"), "in its caller's self time");
}

Test(waits, what_cannot_be_watched_runs_as_before_and_is_said)
{
    assert_contains(play("kinds", "-static -Wl,--no-warn-execstack"), "done\n");
    cr_assert(has_notice(analyze_json(""), "since the program is linked statically"));
    must("rm *fifo* && callsight run --no-waits -- ./waiter kinds");
    cr_assert(!has_notice(analyze_json(""), "linked statically"));
}
