/* Sends what programs record under TRACE_SHM to `callsight serve`. It runs on the device:
 *
 *     cc -O2 trace_stream.c -o trace_stream -lzstd
 *     cc -O2 trace_stream.c -o trace_stream -DTRACE_STREAM_NO_ZSTD
 *
 * Nothing leaves shared memory until the server says that it is stored, and readers ignore what
 * comes twice. So after any failure, this client or the next simply sends all that is there. */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#undef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64

#include "format/facts.h"
#include "format/stream.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#if defined(__has_include) && !defined(TRACE_STREAM_NO_ZSTD)
#if __has_include(<zstd.h>)
#include <zstd.h>
#endif
#endif

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define HEADER ((uint32_t)sizeof(struct trace_chunk))

enum {
    MESSAGE_SIZE = 256 << 10,
    LOOK_MS = 100,   /* between looks at the threads' own buffers, and at who is alive */
    LINGER_MS = 300, /* for an exec, between whose two images nobody has the ring */
    SIGN_OF_LIFE_MS = 1000,
    LONGEST_RETRY_MS = 2000,
    PATIENCE_S = 60
};

/* A part of a process file that is followed: a chunk, or a fact that may change in place. */
struct part {
    size_t offset;
    uint32_t sent;                   /* of a chunk: bytes of payload */
    uint32_t thread, sequence, used; /* of a buffer, when it was last looked at */
    uint64_t hash;                   /* of a fact, as it was sent */
};

struct parts {
    struct part *items;
    size_t count, capacity;
};

struct process {
    int fd;
    bool is_open, is_dead;
    char *bytes;
    size_t size, walked;
    uint64_t id;
    struct parts chunks, facts;
};

struct full_slot {
    uint32_t index, age, message;
};

static struct {
    const char *name, *host, *port;
    char token[TRACE_WIRE_TOKEN_MAX + 1];
    bool follows;
} options;

static struct {
    int folder, fd;
    struct trace_shm_ring *ring;
    uint32_t slot_count, known_processes;
    uint64_t removed_ms; /* when the last ring was sent and removed, or 0 */
    struct process processes[TRACE_SHM_PROCESSES];
    struct full_slot *full; /* oldest first */
    size_t full_count, freed_count;
} shm;

static struct {
    int fd; /* -1 while there is none, and then nothing is sent */
    uint32_t sent, stored;
    uint64_t sent_ms;
    uint64_t raw[MESSAGE_SIZE / 8];
    uint32_t raw_size;
    struct trace_chunk *facts; /* the last chunk of `raw`, if it takes facts */
    char trouble[200];
} server = {.fd = -1};

static volatile sig_atomic_t is_stopping;

__attribute__((noreturn, format(printf, 1, 2))) static void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("trace_stream: ", stderr);
    vfprintf(stderr, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized): it is
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static void add_part(struct parts *parts, size_t offset)
{
    if (parts->count == parts->capacity) {
        parts->capacity = 2 * parts->capacity + 8;
        struct part *items = realloc(parts->items, parts->capacity * sizeof *items);
        if (!items)
            fail("out of memory");
        parts->items = items;
    }
    parts->items[parts->count++] = (struct part){.offset = offset};
}

/* The connection */

static void hang_up(const char *trouble)
{
    if (strcmp(trouble, server.trouble) != 0)
        fprintf(stderr, "trace_stream: %s port %s: %s; trying again\n", options.host, options.port,
                trouble);
    snprintf(server.trouble, sizeof server.trouble, "%s", trouble);
    if (server.fd >= 0)
        close(server.fd);
    server.fd = -1;
}

static void take_reply(char reply)
{
    if (reply == TRACE_REPLY_STORED)
        server.stored++;
    else if (reply == TRACE_REPLY_BUSY)
        hang_up("the server has too many connections");
    else if (reply == TRACE_REPLY_DISK)
        hang_up("the server has no room");
    else if (reply == TRACE_REPLY_TOKEN)
        fail("the server refused the token; give --token-file a copy of the server's file");
    else if (reply == TRACE_REPLY_LIMIT)
        fail("the server has stored all that it takes from one connection; raise its --max-mb");
    else
        fail("the server does not understand this stream; check the port, and its version");
}

/* Frees the slots that the server has stored. */
static void read_replies(int flags)
{
    while (server.fd >= 0 && server.stored != server.sent) {
        char reply;
        ssize_t got = recv(server.fd, &reply, 1, flags);
        if (got < 0 && errno == EAGAIN && flags)
            return;
        if (got > 0)
            take_reply(reply);
        else if (got == 0 || errno != EINTR)
            hang_up(got < 0 && errno == EAGAIN ? "no answer" : "the connection was lost");
        for (; shm.freed_count < shm.full_count; shm.freed_count++) {
            const struct full_slot *slot = &shm.full[shm.freed_count];
            if ((int32_t)(server.stored - slot->message) <= 0)
                break;
            __atomic_store_n(&TRACE_SHM_SLOTS(shm.ring)[slot->index].state, TRACE_SHM_FREE,
                             __ATOMIC_RELEASE);
            __sync_fetch_and_add(&shm.ring->frees, 1);
        }
    }
}

static bool send_bytes(const char *bytes, size_t size, int flags)
{
    while (size > 0) {
        ssize_t sent = send(server.fd, bytes, size, flags | MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        bytes += sent > 0 ? sent : 0;
        size -= sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

/* A server that has hung up may have said why. */
static void send_two(const void *head, size_t head_size, const void *body, size_t body_size)
{
    bool is_sent =
        send_bytes(head, head_size, body_size ? MSG_MORE : 0) && send_bytes(body, body_size, 0);
    server.sent++;
    server.sent_ms = now_ms();
    read_replies(MSG_DONTWAIT);
    if (!is_sent && server.fd >= 0)
        hang_up("the connection was lost");
}

static void send_message(void)
{
    struct trace_wire_message message = {TRACE_WIRE_PLAIN, server.raw_size, server.raw_size};
    const void *body = server.raw;
#ifdef ZSTD_VERSION_MAJOR
    static char packed[MESSAGE_SIZE];
    static ZSTD_CCtx *context;
    if (server.fd >= 0 && (context || (context = ZSTD_createCCtx()))) {
        size_t size = ZSTD_compressCCtx(context, packed, server.raw_size, body, server.raw_size, 1);
        if (!ZSTD_isError(size)) {
            message = (struct trace_wire_message){TRACE_WIRE_PACKED, server.raw_size, size};
            body = packed;
        }
    }
#endif
    if (server.fd >= 0)
        send_two(&message, sizeof message, body, message.packed_size);
    server.raw_size = 0;
    server.facts = NULL;
}

static void connect_to_server(void)
{
    const struct timeval patience = {PATIENCE_S, 0};
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    int failure = getaddrinfo(options.host, options.port, &hints, &found), cause = 0;
    if (failure) {
        hang_up(gai_strerror(failure));
        return;
    }
    for (const struct addrinfo *at = found; at && server.fd < 0; at = at->ai_next) {
        int fd = socket(at->ai_family, SOCK_STREAM, 0);
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        if (connect(fd, at->ai_addr, at->ai_addrlen) == 0) {
            server.fd = fd;
        } else {
            cause = errno;
            close(fd);
        }
    }
    freeaddrinfo(found);
    if (server.fd < 0) {
        hang_up(strerror(cause));
        return;
    }
    struct trace_wire_hello hello = {
        TRACE_WIRE_MAGIC, TRACE_VERSION, sizeof(uint32_t),
        __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? TRACE_FILE_BIG_ENDIAN : 0, strlen(options.token)};
    server.sent = server.stored = 0;
    send_two(&hello, sizeof hello, options.token, hello.token_size);
    read_replies(0);
    for (struct process *each = shm.processes; each < shm.processes + TRACE_SHM_PROCESSES; each++)
        each->walked = each->chunks.count = each->facts.count = 0;
}

/* Building messages */

static char *message_room(uint32_t size)
{
    if (server.raw_size + size > MESSAGE_SIZE)
        send_message();
    return (char *)server.raw + server.raw_size;
}

/* Copies `used` bytes of a chunk's payload from `from` on. */
static struct trace_chunk *add_chunk(const struct trace_chunk *chunk, uint32_t from, uint32_t used)
{
    uint32_t size = (HEADER + used + 7) / 8 * 8;
    struct trace_chunk *copy = memset(message_room(size), 0, size);
    *copy = *chunk;
    memcpy(copy + 1, (const char *)(chunk + 1) + from, used);
    copy->size = size;
    copy->used = used;
    copy->skipped = from;
    server.raw_size += size;
    server.facts = NULL;
    return copy;
}

static void add_fact(const struct process *process, const void *fact, uint32_t size)
{
    const struct trace_chunk empty = {TRACE_CHUNK_MAGIC, TRACE_CHUNK_FACTS, .process = process->id};
    message_room(HEADER + size);
    if (!server.facts || server.facts->process != process->id)
        server.facts = add_chunk(&empty, 0, 0);
    memcpy(message_room(size), fact, size);
    server.raw_size += size;
    server.facts->size += size;
    server.facts->used += size;
}

/* Process files */

static struct trace_chunk *chunk_at(const struct process *process, size_t offset)
{
    return (struct trace_chunk *)(process->bytes + offset);
}

static void find_new_chunks(struct process *process)
{
    struct stat status;
    if (fstat(process->fd, &status) == 0 && (size_t)status.st_size > process->size) {
        munmap(process->bytes, process->size);
        process->size = (size_t)status.st_size;
        process->bytes = mmap(NULL, process->size, PROT_READ, MAP_SHARED, process->fd, 0);
        if (process->bytes == MAP_FAILED)
            fail("cannot map a process file: %s", strerror(errno));
    }
    if (process->walked == 0)
        process->walked = sizeof(struct trace_file_header);
    while (process->walked + HEADER <= process->size) {
        struct trace_chunk *chunk = chunk_at(process, process->walked);
        if (!LOAD(chunk->magic) || !TRACE_CHUNK_IS_VALID(chunk) ||
            chunk->size > process->size - process->walked)
            return;
        process->id = chunk->process;
        add_part(&process->chunks, process->walked);
        process->walked += chunk->size;
    }
}

static uint32_t chunk_used(struct trace_chunk *chunk)
{
    uint32_t used = LOAD(chunk->used);
    return used <= chunk->size - HEADER ? used : 0;
}

static void send_fact_if_changed(const struct process *process, struct part *part)
{
    static uint64_t copy[(MESSAGE_SIZE - HEADER) / 8];
    struct trace_record *record = (void *)(process->bytes + part->offset);
    struct trace_process *fact = (void *)copy;
    uint64_t hash = 1;
    if (LOAD(record->type) == 0)
        return;
    memcpy(copy, record, part->used);
    if (record->type == TRACE_FACT_PROCESS && process->is_dead && !fact->ending)
        fact->ending = TRACE_ENDING_GONE;
    for (size_t i = 0; i < part->used / 8; i++)
        hash = (hash ^ hash >> 32 ^ copy[i]) * 0x9e3779b97f4a7c15U;
    if (hash != part->hash)
        add_fact(process, copy, part->used);
    part->hash = hash;
}

static void send_refusals(const struct process *process)
{
    static const struct {
        struct trace_notice notice;
        char text[96];
    } fact = {{.record = {TRACE_FACT_NOTICE, sizeof fact}},
              "some processes were not recorded: too many were waiting for trace_stream at once"};
    if (process->is_dead && process->facts.count && LOAD(shm.ring->refused))
        add_fact(process, &fact, sizeof fact);
}

static void send_facts(struct process *process)
{
    find_new_chunks(process);
    for (size_t i = 0; i < process->chunks.count; i++) {
        struct part *part = &process->chunks.items[i];
        struct trace_chunk *chunk = chunk_at(process, part->offset);
        uint32_t used = chunk->type == TRACE_CHUNK_FACTS ? chunk_used(chunk) : 0;
        while (part->sent + sizeof(struct trace_record) <= used) {
            size_t offset = part->offset + HEADER + part->sent;
            struct trace_record record = *(struct trace_record *)(process->bytes + offset);
            if (!record.size || record.size % 8 || record.size > used - part->sent ||
                record.size > MESSAGE_SIZE - HEADER)
                break;
            part->sent += record.size;
            if (record.type == TRACE_FACT_SITE || record.type == TRACE_FACT_NAMED_SITE) {
                add_fact(process, process->bytes + offset, record.size);
                continue;
            }
            add_part(&process->facts, offset);
            struct part *fact = &process->facts.items[process->facts.count - 1];
            fact->used = record.size;
            send_fact_if_changed(process, fact);
        }
    }
    for (size_t i = 0; i < process->facts.count; i++)
        send_fact_if_changed(process, &process->facts.items[i]);
    send_refusals(process);
}

/* Notes how far each buffer is filled. All that came before that is in the ring by now. */
static void look_at_buffers(struct process *process)
{
    process->is_dead = process->is_dead || flock(process->fd, LOCK_EX | LOCK_NB) == 0;
    find_new_chunks(process);
    for (size_t i = 0; i < process->chunks.count; i++) {
        struct part *part = &process->chunks.items[i];
        struct trace_chunk *chunk = chunk_at(process, part->offset);
        if (chunk->type != TRACE_CHUNK_EVENTS &&
            !(chunk->type == TRACE_CHUNK_PENDING && process->is_dead))
            continue;
        uint32_t thread = LOAD(chunk->thread), sequence = LOAD(chunk->sequence);
        if (thread != part->thread || sequence != part->sequence)
            *part = (struct part){part->offset, .thread = thread, .sequence = sequence};
        part->used = chunk_used(chunk);
    }
}

/* Sends what is new in each buffer, unless its thread has meanwhile begun to reuse it. */
static void send_buffers(struct process *process)
{
    for (size_t i = 0; i < process->chunks.count; i++) {
        struct part *part = &process->chunks.items[i];
        struct trace_chunk *chunk = chunk_at(process, part->offset);
        if (part->used <= part->sent || part->used > MESSAGE_SIZE - HEADER)
            continue;
        const struct trace_chunk *copy = add_chunk(chunk, part->sent, part->used - part->sent);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (chunk_used(chunk) >= part->used && LOAD(chunk->thread) == part->thread &&
            LOAD(chunk->sequence) == part->sequence)
            part->sent = part->used;
        else
            server.raw_size -= copy->size;
    }
}

static const char *process_file_name(unsigned long number)
{
    static char name[TRACE_SHM_NAME_MAX + 32];
    snprintf(name, sizeof name, "%s" TRACE_SHM_PROCESS_INFIX "%lu", options.name, number);
    return name;
}

static int open_in_shm(const char *name)
{
    struct stat status;
    int fd = openat(shm.folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        return -1;
    if (fd < 0 || fstat(fd, &status) != 0)
        fail("cannot open " TRACE_SHM_FOLDER "/%s: %s; run as the program's user", name,
             strerror(errno));
    if (!S_ISREG(status.st_mode) || (geteuid() != 0 && status.st_uid != geteuid()))
        fail(TRACE_SHM_FOLDER "/%s is not this user's; remove it, or use another name", name);
    return fd;
}

static void find_new_processes(void)
{
    size_t prefix = strlen(options.name) + strlen(TRACE_SHM_PROCESS_INFIX);
    shm.known_processes = LOAD(shm.ring->processes);
    DIR *folder = opendir(TRACE_SHM_FOLDER);
    if (!folder)
        fail("cannot list " TRACE_SHM_FOLDER ": %s", strerror(errno));
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strlen(entry->d_name) <= prefix)
            continue;
        unsigned long number = strtoul(entry->d_name + prefix, NULL, 10);
        if (number >= TRACE_SHM_PROCESSES || shm.processes[number].is_open ||
            strcmp(entry->d_name, process_file_name(number)) != 0)
            continue;
        int fd = open_in_shm(entry->d_name);
        shm.processes[number] = (struct process){.fd = fd, .is_open = fd >= 0};
    }
    closedir(folder);
}

/* Also frees any slot that it was filling when it died: its buffer still had those events. */
static void remove_if_dead(struct process *process)
{
    uint32_t number = (uint32_t)(process - shm.processes);
    if (!process->is_dead)
        return;
    for (uint32_t i = 0; i < shm.slot_count; i++)
        if (LOAD(TRACE_SHM_SLOTS(shm.ring)[i].state) == TRACE_SHM_FILLING + number)
            __atomic_store_n(&TRACE_SHM_SLOTS(shm.ring)[i].state, TRACE_SHM_FREE, __ATOMIC_RELEASE);
    unlinkat(shm.folder, process_file_name(number), 0);
    munmap(process->bytes, process->size);
    close(process->fd);
    free(process->chunks.items);
    free(process->facts.items);
    *process = (struct process){0};
}

static size_t each_process(void (*action)(struct process *process))
{
    size_t count = 0;
    for (struct process *each = shm.processes; each < shm.processes + TRACE_SHM_PROCESSES; each++) {
        if (each->is_open)
            action(each);
        count += each->is_open;
    }
    return count;
}

/* The ring */

static int compare_ages(const void *left, const void *right)
{
    const struct full_slot *a = left, *b = right;
    return (a->age < b->age) - (a->age > b->age);
}

/* Slots that are filled during the search wait, since it may have missed the ones before them. */
static void find_full_slots(void)
{
    uint32_t tickets = LOAD(shm.ring->tickets);
    shm.full_count = shm.freed_count = 0;
    for (uint32_t i = 0; i < shm.slot_count; i++) {
        struct trace_shm_slot *slot = &TRACE_SHM_SLOTS(shm.ring)[i];
        if (LOAD(slot->state) == TRACE_SHM_FULL && (int32_t)(tickets - slot->ticket) > 0)
            shm.full[shm.full_count++] =
                (struct full_slot){i, tickets - slot->ticket, server.sent + INT32_MAX};
    }
    qsort(shm.full, shm.full_count, sizeof *shm.full, compare_ages);
}

static void send_full_slots(void)
{
    for (size_t i = 0; i < shm.full_count && server.fd >= 0; i++) {
        struct trace_chunk *chunk = TRACE_SHM_CHUNK(shm.ring, shm.slot_count, shm.full[i].index);
        add_chunk(chunk, 0, chunk->used <= TRACE_SHM_CHUNK_SIZE - HEADER ? chunk->used : 0);
        shm.full[i].message = server.sent;
    }
}

/* The order puts each fact before the events that need it, and each thread's events in sequence. */
static void send_round(bool looks)
{
    if (looks) {
        __sync_fetch_and_add(&shm.ring->frees, 1); /* a client may have died before it counted */
        find_new_processes();
        each_process(look_at_buffers);
    }
    find_full_slots();
    if (shm.known_processes != LOAD(shm.ring->processes))
        find_new_processes();
    if (looks || shm.full_count)
        each_process(send_facts);
    send_full_slots();
    if (looks)
        each_process(send_buffers);
    if (server.raw_size)
        send_message();
    read_replies(0);
}

static void attach_ring(void)
{
    struct trace_shm_ring seen = {0};
    struct flock whole = {.l_type = F_WRLCK};
    struct stat status;
    if ((shm.fd = open_in_shm(options.name)) < 0)
        return;
    if (pread(shm.fd, &seen, sizeof seen, 0) < 0 || fstat(shm.fd, &status) != 0 ||
        (seen.magic && seen.magic != TRACE_SHM_MAGIC) ||
        (seen.slot_count && TRACE_SHM_BYTES((uint64_t)seen.slot_count) > (uint64_t)status.st_size))
        fail(TRACE_SHM_FOLDER "/%s is not a ring of this version and byte order; remove it, or "
                              "build trace_stream as the program was built",
             options.name);
    if (!seen.magic || !seen.slot_count) {
        close(shm.fd);
        return;
    }
    if (fcntl(shm.fd, F_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES))
        fail("another trace_stream is sending /%s; stop it, or use another name", options.name);
    shm.slot_count = seen.slot_count;
    shm.full = calloc(shm.slot_count, sizeof *shm.full);
    shm.ring =
        mmap(NULL, TRACE_SHM_BYTES(shm.slot_count), PROT_READ | PROT_WRITE, MAP_SHARED, shm.fd, 0);
    if (!shm.full || shm.ring == MAP_FAILED)
        fail("cannot map /%s: %s; lower TRACE_SHM_SIZE", options.name, strerror(errno));
}

/* Removes the ring if no process has it and all was stored, so the next program makes its own. */
static void remove_ring_if_unused(void)
{
    struct stat status;
    if (each_process(remove_if_dead) > 0 || flock(shm.fd, LOCK_EX | LOCK_NB) != 0)
        return;
    find_new_processes();
    if (each_process(find_new_chunks) > 0) {
        flock(shm.fd, LOCK_UN);
        return;
    }
    if (fstat(shm.fd, &status) == 0 && status.st_nlink > 0)
        unlinkat(shm.folder, options.name, 0);
    munmap(shm.ring, TRACE_SHM_BYTES(shm.slot_count));
    close(shm.fd);
    free(shm.full);
    shm.ring = NULL;
    shm.full_count = 0;
    shm.removed_ms = now_ms();
}

/* The command */

static void read_token(const char *path)
{
    char text[2 * TRACE_WIRE_TOKEN_MAX + 1] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        fail("cannot read the token file %s: %s", path, strerror(errno));
    const char *start = text, *end = text + fread(text, 1, sizeof text - 1, file);
    fclose(file);
    if (!trace_wire_find_token(&start, &end))
        fail("%s must hold one line of 1 to %d bytes", path, TRACE_WIRE_TOKEN_MAX);
    memcpy(options.token, start, (size_t)(end - start));
}

static void read_options(char **words)
{
    static const char usage[] = "usage: trace_stream [--token-file FILE] [--follow] SHM HOST PORT";
    const char **operands[] = {&options.name, &options.host, &options.port};
    size_t count = 0;
    for (; *words; words++) {
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            exit(puts(usage) < 0);
        else if (strcmp(*words, "--follow") == 0)
            options.follows = true;
        else if (strcmp(*words, "--token-file") == 0 && words[1])
            read_token(*++words);
        else if (**words != '-' && count < 3)
            *operands[count++] = *words;
        else
            fail("%s", usage);
    }
    if (count < 3)
        fail("%s", usage);
    char *end;
    long port = strtol(options.port, &end, 10);
    if (*end || port < 1 || port > 65535)
        fail("'%s' is not a port; give the number that `callsight serve` prints", options.port);
    options.name += strspn(options.name, "/");
    if (!*options.name || strchr(options.name, '/') || strlen(options.name) > TRACE_SHM_NAME_MAX)
        fail("'%s' is not a valid name; give the program's TRACE_SHM, such as /app", options.name);
}

static void on_signal(int number)
{
    is_stopping = number;
}

static bool is_all_sent(void)
{
    return !shm.ring && shm.removed_ms && now_ms() - shm.removed_ms >= LINGER_MS &&
           faccessat(shm.folder, options.name, F_OK, 0) != 0;
}

/* Does what is due on an open connection. */
static void step(bool is_last)
{
    static uint64_t looked_ms;
    bool looks = is_last || now_ms() - looked_ms >= LOOK_MS;
    if (looks)
        looked_ms = now_ms();
    if (!shm.ring)
        attach_ring();
    if (shm.ring)
        send_round(looks);
    if (now_ms() - server.sent_ms >= SIGN_OF_LIFE_MS) {
        send_message();
        read_replies(0);
    }
    if (shm.ring && looks && server.fd >= 0)
        remove_ring_if_unused();
}

int main(int argc, char **argv)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    read_options(argv + (argc > 0));
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if ((shm.folder = open(TRACE_SHM_FOLDER, O_RDONLY | O_DIRECTORY)) < 0)
        fail("cannot open " TRACE_SHM_FOLDER ": %s; mount a tmpfs there", strerror(errno));
    for (int retry_ms = 0; options.follows || !is_all_sent();) {
        bool is_last = is_stopping;
        shm.full_count = 0;
        if (server.fd < 0 && !is_last)
            connect_to_server();
        if (server.fd >= 0)
            step(is_last);
        if (is_last && server.fd < 0)
            fail("stopped without a server; what was not sent stays in " TRACE_SHM_FOLDER);
        if (is_last)
            break;
        if (server.fd < 0) {
            retry_ms = retry_ms < LONGEST_RETRY_MS / 2 ? 2 * retry_ms + 10 : LONGEST_RETRY_MS;
            poll(NULL, 0, retry_ms);
        } else if (shm.full_count == 0) {
            retry_ms = 0;
            server.trouble[0] = '\0';
            poll(NULL, 0, shm.ring ? 2 : 10);
        }
    }
    return EXIT_SUCCESS;
}
