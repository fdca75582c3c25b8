/* From a program through shared memory, trace_stream and `serve` to a report. */
#include "runtime/format/stream.h"
#include "tests/runtime/stream_support.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

STREAM_SUITE(stream);

static uint64_t events_made(uint64_t threads, uint64_t depth, uint64_t requests)
{
    return 2 * (1 + threads * (1 + depth + 4 * requests));
}

static void stream_whole(const char *command)
{
    pid_t client = start_client("--follow");
    finish(start_streaming(command), 0);
    wait_until("! test -e /dev/shm$SHM");
    finish(client, SIGTERM);
}

/* Every leaf is under request, `depth` calls of descend, and worker. Reports fold the recursion
 * of deeper paths. */
static void assert_true_stacks(const Profile *profile, int depth)
{
    Text path = {0};
    text_add(&path, "worker");
    for (int i = 0; i < MIN(depth, 1023); i++)
        text_add(&path, ";descend");
    text_add(&path, ";request;leaf");
    cr_assert_gt(calls_of(profile, "leaf"), 0);
    cr_assert_eq(calls_on_path(profile, path.data), calls_of(profile, "leaf"));
    text_free(&path);
}

static void assert_accounted(const Profile *profile, uint64_t made)
{
    cr_assert_eq(profile->events + profile->info.dropped_events, made,
                 "%" PRIu64 " received and %" PRIu64 " dropped of %" PRIu64, profile->events,
                 profile->info.dropped_events, made);
}

Test(stream, probes_arrive_exactly)
{
    const char *probes[] = {"fork", "fork_exec", "many_threads", "sigkill", "close_fds"};
    start_server("");
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        build_traced(&gcc_binary, formatted("%s.c -o probe", probe_path(probes[i])));
        stream_whole("TRACE_DIR=unused TRACE_SHM_SIZE=32M ./probe");
        assert_counts(load_profile(), read_file(formatted("%s.expect", probe_path(probes[i]))), "");
        must("rm traces/* && ! test -e unused");
    }
}

/* The client is built without zstd, as for a bare device. */
static void test_machine(const char *triple, const char *machine)
{
    const char *compiler = formatted("%s-gcc", triple);
    const char *qemu =
        build_for_machine(triple, machine, formatted("%s -o streamed", program_path("streamed.c")));
    must("callsight init . --stream && %s -Wall -Wextra -Werror -Wno-missing-field-initializers "
         "-DTRACE_STREAM_NO_ZSTD callsight/trace_stream.c -o client",
         compiler);
    start_server("");
    pid_t program = start_streaming(formatted("%s ./streamed 3 5 3000 10000", qemu));
    must("%s ./client $SHM 127.0.0.1 $PORT", qemu);
    cr_assert_eq(finish(program, 0), 0);
    const Profile *profile = load_profile();
    assert_counts(profile, "main 1\nworker 3\ndescend 15\nrequest 9000\nleaf 27000", "");
    assert_true_stacks(profile, 5);
    cr_assert_eq(profile->events, events_made(3, 5, 3000));
    cr_assert_str_eq(must("od -An -tx1 -j8 -N4 traces/trace.stream.1.0.bin"), " 00 00 00 03\n");
}

Test(stream, big_endian_64_bit)
{
    test_machine("s390x-linux-gnu", "s390x");
}

Test(stream, big_endian_32_bit)
{
    test_machine("powerpc-linux-gnu", "ppc");
}

/* At the larger depths, a restart comes only every few chunks, and then spans several. */
Test(stream, tiny_ring_accounts_for_every_event)
{
    const int depths[] = {2, 700, 3000};
    build_streamed();
    pid_t server = start_server("");
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        kill(server, SIGSTOP);
        pid_t client = start_client("");
        pid_t program = start_streaming(
            formatted("TRACE_SHM_SIZE=%dK ./streamed 3 %d 40000 500", i ? 64 : 4, depths[i]));
        wait_until("mkdir -p peek && ln -sf /dev/shm$SHM.process-* peek/trace.1.0.0.bin && "
                   "callsight analyze peek 2>&1 | grep -q 'were dropped'");
        kill(server, SIGCONT);
        cr_assert_eq(finish(program, 0) + finish(client, 0), 0);
        const Profile *profile = load_profile();
        assert_accounted(profile, events_made(3, depths[i], 40000));
        assert_true_stacks(profile, depths[i]);
        cr_assert_gt(profile->info.dropped_events, 0);
        cr_assert(profile_has_notice(profile, "dropped"));
        cr_assert_not(profile_has_notice(profile, "folder was copied"));
        must("rm traces/*");
    }
}

Test(stream, program_needs_no_client)
{
    build_streamed();
    /* The last client is held up as it removes its ring. */
    int removed = open(formatted("/dev/shm%s", getenv("SHM")), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    cr_assert_eq(flock(removed, LOCK_EX), 0);
    pid_t program = start_streaming("TRACE_SHM_SIZE=65536 ./streamed 2 700 50000 0");
    usleep(50000);
    unlink(formatted("/dev/shm%s", getenv("SHM")));
    close(removed);
    cr_assert_eq(finish(program, 0), 0);
    cr_assert_str_eq(must("stat -c %%a /dev/shm$SHM*"), "600\n600\n");
    must("test $(stat -c %%s /dev/shm$SHM) -le 65536");
    start_server("");
    cr_assert_eq(finish(start_client(""), 0), 0);
    const Profile *profile = load_profile();
    cr_assert_gt(profile->info.dropped_events, 700000);
    assert_accounted(profile, events_made(2, 700, 50000));
    cr_assert(profile_has_notice(profile, "TRACE_SHM_SIZE"));
    cr_assert_str_eq(must("stat -c %%a traces traces/*"), "700\n600\n");
}

/* A ring whose one slot is being filled by process 7. */
static void make_held_ring(void)
{
    const struct {
        struct trace_shm_ring ring;
        struct trace_shm_slot slot;
    } head = {{TRACE_SHM_MAGIC, 1}, {TRACE_SHM_FILLING + 7}};
    int fd = open(formatted("/dev/shm%s", getenv("SHM")), O_CREAT | O_EXCL | O_WRONLY, 0600);
    cr_assert(write(fd, &head, sizeof head) > 0 && ftruncate(fd, TRACE_SHM_BYTES(1)) == 0);
    close(fd);
}

/* Each buffer fills slowly, so its first pieces have arrived when it is dropped. */
Test(stream, dropped_buffers_that_partly_arrived_count_once)
{
    make_held_ring();
    build_streamed();
    start_server("");
    pid_t program = start_streaming("./streamed 1 2 900 120000");
    wait_until("ls /dev/shm$SHM.process-0");
    cr_assert_eq(finish(start_client(""), 0) + finish(program, 0), 0);
    const Profile *profile = load_profile();
    cr_assert_gt(profile->info.dropped_events, 0);
    assert_accounted(profile, events_made(1, 2, 900));
}

Test(stream, slot_of_a_dead_writer_is_used_again)
{
    make_held_ring();
    build_streamed();
    start_server("");
    start_streaming("./streamed 1 2 100000000 1000");
    wait_until("ls /dev/shm$SHM.process-0");
    must("touch /dev/shm$SHM.process-7");
    start_client("");
    wait_until("test $(od -An -tu4 -j%zu -N4 /dev/shm$SHM) -gt 3",
               offsetof(struct trace_shm_ring, tickets));
}

Test(stream, processes_without_a_client_are_bounded)
{
    build_streamed();
    write_file("many.sh", formatted("for i in $(seq %d); do ./streamed 0 0 0 0; done\n",
                                    TRACE_SHM_PROCESSES + 1));
    cr_assert_eq(finish(start_streaming("TRACE_SHM_SIZE=64K sh many.sh"), 0), 0);
    assert_contains(read_file("program.log"), "too many processes");
    start_server("");
    cr_assert_eq(finish(start_client(""), 0), 0);
    const Profile *profile = load_profile();
    cr_assert_eq(calls_of(profile, "main"), TRACE_SHM_PROCESSES);
    cr_assert(profile_has_notice(profile, "were not recorded"));
}

Test(stream, quiet_program_is_seen_live_and_to_its_death)
{
    build_traced(&gcc_source, formatted("%s -o probe", probe_path("endless.c")));
    start_server("");
    pid_t client = start_client(""), program = start_streaming("./probe");
    wait_until("callsight analyze traces | grep -q ' tick '");
    assert_contains(must("callsight analyze traces"), "is running");
    Outcome second = shell("trace_stream $SHM 127.0.0.1 $PORT");
    cr_assert_eq(second.status, 1);
    assert_contains(second.err, "another trace_stream");
    finish(program, SIGKILL);
    cr_assert_eq(finish(client, 0), 0);
    const Profile *profile = load_profile();
    cr_assert_eq(calls_of(profile, "work"), 5000);
    assert_contains(deepest_open_stack(profile), "main;outer;serve");
    assert_contains(must("callsight analyze traces"), "was killed");
}

/* The first file is there a moment before it can be read. */
static uint64_t events_stored(void)
{
    Outcome outcome = shell("callsight analyze traces --format json");
    if (strstr(outcome.err, "no trace files") || strstr(outcome.err, "no readable trace"))
        return 0;
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    const cJSON *report = parse_json(outcome.out);
    cr_assert_eq(number_in(report, "unmatched_exits"), 0);
    return (uint64_t)number_in(report, "events");
}

Test(stream, killing_client_and_server_loses_nothing)
{
    uint64_t seed = 7, stored = 0;
    build_streamed();
    reserve_port();
    pid_t server = start_server("--seg-mb 1"), client = start_client("--follow");
    pid_t program = start_streaming("./streamed 2 4 100000 1000");
    for (int round = 0; round < 14; round++) {
        usleep(random_below(&seed, 80000));
        bool is_client = random_below(&seed, 2);
        finish(is_client ? client : server, SIGKILL);
        uint64_t now = events_stored();
        cr_assert_geq(now, stored);
        stored = now;
        if (is_client)
            client = start_client("--follow");
        else
            server = start_server("--seg-mb 1");
    }
    cr_assert_eq(finish(program, 0), 0);
    wait_until("! test -e /dev/shm$SHM");
    finish(client, SIGTERM);
    const cJSON *report = analyze_json("traces");
    cr_assert_eq(number_in(report, "events"), events_made(2, 4, 100000));
    cr_assert_eq(row_number(report, "leaf", "calls"), 600000);
    cr_assert_eq(number_in(report, "dropped_events"), 0);
}

Test(stream, killing_programs_wedges_nothing)
{
    uint64_t seed = 11, stored = 0;
    build_streamed();
    start_server("");
    start_client("--follow");
    for (int round = 0; round < 10; round++) {
        pid_t program = start_streaming("TRACE_SHM_SIZE=64K ./streamed 3 4 1000000000 0");
        usleep(random_below(&seed, round % 2 ? 3000 : 40000));
        finish(program, SIGKILL);
        uint64_t now = events_stored();
        cr_assert_geq(now, stored);
        stored = now;
    }
    /* Until the dead have been sent, the ring may have no room for the next program. */
    wait_until("! ls /dev/shm$SHM.process-*");
    build_traced(&gcc_source, formatted("%s -o probe", probe_path("basic.c")));
    cr_assert_eq(finish(start_streaming("./probe"), 0), 0);
    wait_until("! test -e /dev/shm$SHM");
    const Profile *profile = load_profile();
    cr_assert_eq(calls_of(profile, "outer"), 10);
    cr_assert_geq(profile->events, stored);
}

Test(stream, token_is_required)
{
    build_streamed();
    write_file("token", "open sesame\n");
    write_file("copy", "\xEF\xBB\xBF open sesame\r\n");
    write_file("wrong", "open sesame!\n");
    start_server("--token-file token");
    cr_assert_eq(finish(start_streaming("./streamed 1 1 100 0"), 0), 0);
    cr_assert_eq(finish(start_client(""), 0), 1);
    cr_assert_eq(finish(start_client("--token-file wrong"), 0), 1);
    assert_contains(read_file("client.log"), "refused the token");
    cr_assert_str_eq(must("ls -A traces"), "");
    cr_assert_eq(finish(start_client("--token-file copy"), 0), 0);
    cr_assert_eq(calls_of(load_profile(), "leaf"), 300);
}

Test(stream, connection_is_rotated_and_bounded)
{
    build_streamed();
    start_server("--max-mb 3 --seg-mb 1");
    cr_assert_eq(finish(start_streaming("./streamed 1 1 200000 0"), 0), 0);
    cr_assert_eq(finish(start_client(""), 0), 1);
    assert_contains(read_file("client.log"), "--max-mb");
    must("test $(cat traces/* | wc -c) -le 3145728 && test -e traces/trace.stream.1.2.bin");
    cr_assert_str_eq(must("find traces -type f -size +1024k"), "");
    const Profile *profile = load_profile();
    cr_assert_gt(profile->events, 700000);
    cr_assert(profile_has_notice(profile, "serve --max-mb"));
}

Test(stream, bad_settings_are_named_and_harmless)
{
    const char *cases[][2] = {
        {"TRACE_SHM=/a/b ./streamed 1 1 1 0", "not a valid name"},
        {"TRACE_SHM_SIZE=lots ./streamed 1 1 1 0", "TRACE_SHM_SIZE=lots is not"},
        {"TRACE_SHM_SIZE=1M ./streamed 1 1 1 0", "the ring exists already"},
        {"TRACE_MODE=tree ./streamed 1 1 1 0", "using events"},
        {"TRACE_ENABLE=demand ./streamed 1 1 1 0", "using no stream"},
        {"chmod 644 /dev/shm$SHM; ./streamed 1 1 1 0", "not private"},
        {"chmod 600 /dev/shm$SHM; echo mine >/dev/shm$SHM; ./streamed 1 1 1 0", "not a ring"},
        {"echo mine >kept; ln -sf $PWD/kept /dev/shm$SHM; ./streamed 1 1 1 0", "cannot be opened"},
    };
    build_streamed();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = run_traced("TRACE_SHM=$SHM", cases[i][0]);
        cr_assert_str_eq(outcome.out, "ok\n");
        assert_contains(outcome.err, cases[i][1]);
    }
    cr_assert_str_eq(read_file("kept"), "mine\n");
    must("! test -e traces");
}

Test(stream, many_programs_share_a_ring)
{
    build_streamed();
    write_file("many.sh", "for i in 1 2 3 4 5 6; do ./streamed 2 3 2000 100 & done; wait\n");
    start_server("");
    cr_assert_eq(finish(start_streaming("./streamed 2 3 2000 0"), 0), 0);
    cr_assert_eq(finish(start_streaming("sh many.sh"), 0), 0);
    cr_assert_eq(finish(start_client(""), 0), 0);
    stream_whole("./streamed 2 3 2000 0");
    cr_assert_eq(load_profile()->events, 8 * events_made(2, 3, 2000));
}

Test(stream, counters_come_from_the_map_in_the_trace_folder)
{
    build_streamed();
    write_file("trace.config", "counter task-clock\ncounter-func worker 0\ncounter-min 0\n");
    must("callsight counters --exe streamed --dir device");
    start_server("");
    stream_whole("TRACE_DIR=device ./streamed 2 3 2000 0");
    const cJSON *report = analyze_json("traces");
    cr_assert(cJSON_GetArraySize(json_member(report, "counter_events")) == 1 ||
              has_notice(report, "could not be opened"));
    cr_assert_eq(number_in(report, "events"), events_made(2, 3, 2000));
}

Test(stream, marks_travel_and_do_not_upset_the_count_of_drops)
{
    must("gcc -O2 -pthread %s %s -o marked", program_path("streamed_marks.c"),
         build_path("tests/runtime-objects/gcc.o"));
    start_server("");
    stream_whole("./marked");
    cr_assert_eq(calls_of(load_profile(), "job"), 5000);
    const char *chrome =
        must("callsight analyze traces --format chrome | grep -oE 'the last job|queue' | sort -u");
    cr_assert_str_eq(chrome, "queue\nthe last job\n");

    must("rm traces/*");
    cr_assert_eq(finish(start_streaming("TRACE_SHM_SIZE=64K ./marked"), 0), 0);
    cr_assert_eq(finish(start_client(""), 0), 0);
    const Profile *profile = load_profile();
    cr_assert_gt(profile->info.dropped_events, 9000);
    assert_accounted(profile, 10000);
}
