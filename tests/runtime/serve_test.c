/* `callsight serve` and peers that are old, slow, many or broken. */
#include "engine/base/files.h"
#include "engine/trace/legacy/format.h"
#include "runtime/format/stream.h"
#include "tests/runtime/stream_support.h"

#include <arpa/inet.h>
#include <signal.h>
#include <unistd.h>
#include <zstd.h>

STREAM_SUITE(serve);

static const struct trace_wire_hello hello = {TRACE_WIRE_MAGIC, TRACE_VERSION, 4};
static const LegacyHeader old_hello = {{TRACE_WIRE_MAGIC, 2, sizeof(LegacyRecord)}};

static int connect_and_send(const void *bytes, size_t size)
{
    struct sockaddr_in address = {
        AF_INET, htons(atoi(must("echo $PORT"))), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    send(fd, bytes, size, MSG_NOSIGNAL);
    return fd;
}

/* All that the server says until it hangs up. */
static const char *last_words(int fd)
{
    char words[64] = "";
    for (size_t size = 0; size + 1 < sizeof words && recv(fd, words + size, 1, 0) == 1;)
        size++;
    close(fd);
    return formatted("%s", words);
}

static void send_packed(int fd, uint32_t type, const void *bytes, size_t size)
{
    char packed[4096];
    struct trace_wire_message message = {type, size,
                                         ZSTD_compress(packed, sizeof packed, bytes, size, 1)};
    cr_assert_leq(message.packed_size, sizeof packed);
    send(fd, &message, sizeof message, MSG_NOSIGNAL);
    send(fd, packed, message.packed_size, MSG_NOSIGNAL);
}

static void leave(int fd)
{
    shutdown(fd, SHUT_WR);
    last_words(fd);
}

static int send_recorded(const char *machine)
{
    Text wire = {0};
    const char *path = shared_path(formatted("recorded/wire/stream2-%s.bin", machine));
    cr_assert(file_read(path, 1 << 20, &wire, NULL));
    int fd = connect_and_send(wire.data, wire.length);
    text_free(&wire);
    return fd;
}

static const cJSON *analyze_recorded(const char *machine)
{
    return analyze_json(formatted("traces --exe %s/%s", shared_path("recorded/bin"), machine));
}

Test(serve, takes_version_2_of_either_byte_order)
{
    const char *machines[][2] = {{"x86_64", " 02 00 00 00\n"}, {"s390x", " 00 00 00 02\n"}};
    pid_t server = start_server("");
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        leave(send_recorded(machines[i][0]));
        const cJSON *report = analyze_recorded(machines[i][0]);
        cr_assert_eq(number_in(report, "events"), 1046);
        cr_assert_eq(row_number(report, "mix", "calls"), 240);
        cr_assert_str_eq(must("od -An -tx1 -j8 -N4 traces/*; rm traces/*"), machines[i][1]);
    }
    cr_assert_eq(finish(server, SIGTERM), 0);
    assert_lacks(read_file("server.log"), "warning");
}

Test(serve, takes_many_devices_at_once)
{
    int devices[20];
    start_server("");
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        devices[i] = send_recorded("x86_64");
    wait_until("test $(ls traces | wc -l) = 20");
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        leave(devices[i]);
    cr_assert_eq(row_number(analyze_recorded("x86_64"), "mix", "calls"), 20 * 240);
}

Test(serve, reports_the_drops_of_version_2)
{
    const LegacyRecord call[] = {{{{1, 0x1000}}, 5, LEGACY_ENTER}, {{{9, 0x1000}}, 5, LEGACY_EXIT}};
    start_server("");
    int fd = connect_and_send(&old_hello, sizeof old_hello);
    send_packed(fd, TRACE_WIRE_PACKED, call, sizeof call);
    send_packed(fd, TRACE_WIRE_DROPPED, &(uint64_t){30}, sizeof(uint64_t));
    send_packed(fd, TRACE_WIRE_DROPPED, &(uint64_t){42}, sizeof(uint64_t));
    leave(fd);
    const cJSON *report = analyze_json("traces --exe /bin/true");
    cr_assert_eq(number_in(report, "events"), 2);
    cr_assert_eq(number_in(report, "dropped_events"), 42);
    cr_assert(has_notice(report, "42 events were dropped"));
}

Test(serve, drops_bad_peers_without_harm_to_the_rest)
{
    build_streamed();
    start_server("--stall 2s --chunk-mb 1");
    pid_t client = start_client("");
    int silent = connect_and_send("", 0), halfway = connect_and_send(&hello, sizeof hello);
    send(halfway, &(struct trace_wire_message){TRACE_WIRE_PLAIN, 480, 480}, 12, 0);
    cr_assert_str_eq(last_words(connect_and_send("GET / HTTP/1.1\r\n", 16)), "M");
    int huge = connect_and_send(&hello, sizeof hello);
    send(huge, &(struct trace_wire_message){TRACE_WIRE_PACKED, (1 << 20) + 8, 100}, 12, 0);
    cr_assert_str_eq(last_words(huge), "SM");
    cr_assert_str_eq(last_words(silent), "");
    cr_assert_str_eq(last_words(halfway), "S");
    cr_assert_str_eq(must("ls -A traces"), "");
    cr_assert_geq(atoi(must("grep -c stalled server.log")), 2);

    cr_assert_eq(finish(start_streaming("./streamed 1 1 100 0"), 0) + finish(client, 0), 0);
    cr_assert_eq(calls_of(load_profile(), "leaf"), 300);
}

/* A reset would destroy the replies that a slow peer has yet to get. */
Test(serve, lets_a_refused_peer_finish_sending_unless_its_place_is_needed)
{
    static const char more[1 << 20];
    char reply;
    start_server("--max-connections 1");
    int refused = connect_and_send("GET / HTTP/1.1\r\n", 16);
    for (int i = 0; i < 8; i++)
        cr_assert_eq(send(refused, more, sizeof more, MSG_NOSIGNAL), (ssize_t)sizeof more);
    cr_assert(recv(refused, &reply, 1, 0) == 1 && reply == TRACE_REPLY_MALFORMED);
    int next = connect_and_send(&hello, sizeof hello);
    shutdown(next, SHUT_WR);
    cr_assert_str_eq(last_words(next), "S");
    cr_assert_str_eq(must("grep -c 'was dropped' server.log"), "1\n");
}

Test(serve, bounds_the_number_of_connections)
{
    start_server("--max-connections 2");
    int first = connect_and_send(&hello, sizeof hello);
    int second = connect_and_send(&hello, sizeof hello);
    cr_assert_str_eq(last_words(connect_and_send("", 0)), "B");
    leave(first);
    int third = connect_and_send(&hello, sizeof hello);
    shutdown(third, SHUT_WR);
    cr_assert_str_eq(last_words(third), "S");
    leave(second);
}

Test(serve, bounds_the_folder_across_connections_and_restarts)
{
    static const LegacyRecord records[24000];
    for (int run = 0; run < 2; run++) {
        pid_t server = start_server("--total-mb 2");
        for (int peer = 0; peer < 2; peer++) {
            int fd = connect_and_send(&old_hello, sizeof old_hello);
            send_packed(fd, TRACE_WIRE_PACKED, records, sizeof records);
            leave(fd);
        }
        finish(server, SIGINT);
    }
    long total = atol(must("cat traces/* | wc -c"));
    cr_assert(total <= 2 << 20 && total > (2 << 20) - 1024, "%ld", total);
    cr_assert_str_eq(must("grep -c -e --total-mb server.log"), "2\n");
    cr_assert(has_notice(analyze_json("traces --exe /bin/true"), "server stopped storing"));
}

Test(serve, version_2_cannot_pass_a_token)
{
    write_file("token", "secret\n");
    start_server("--token-file token");
    leave(send_recorded("x86_64"));
    cr_assert_str_eq(must("ls -A traces"), "");
    assert_contains(read_file("server.log"), "cannot send the token");
}

Test(serve, refuses_bad_options)
{
    const char *cases[][2] = {{"--token-file absent", "absent"},
                              {"--token-file blank", "one line"},
                              {"--chunk-mb 0", "--chunk-mb"},
                              {"--max-connections 0", "--max-connections"},
                              {"--token-file latin", "latin:1: the byte 0xe9 is not UTF-8"},
                              {"--out blank", "--out"},
                              {"--port $PORT", "--port"}};
    write_file("latin", "caf\xe9\n");
    write_file("blank", " \n");
    start_server("");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = shell("callsight serve --host 127.0.0.1 --port 0 %s", cases[i][0]);
        cr_assert_neq(outcome.status, 0);
        assert_contains(outcome.err, cases[i][1]);
    }
}

Test(serve, by_default_is_for_this_machine_and_says_how_to_let_a_device_in)
{
    start("callsight serve --port 0 >port 2>server.log");
    wait_until("grep -q Ctrl-C server.log");
    assert_contains(read_file("port"), "listening on 127.0.0.1 port ");
    assert_contains(must("head -n 1 server.log"), "--token-file");
}
