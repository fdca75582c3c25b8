#include "engine/net/stream_files.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/trace/chunked/layout.h"
#include "engine/trace/folder.h"
#include "engine/trace/write/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    struct trace_chunk chunk;
    struct trace_notice notice;
    char text[160];
} NoticeChunk;

enum {
    MAX_NUMBERED_ID = 1000000000,
    /* Kept free under every bound, for the notice that says that it was reached. */
    LAST_WORD_SIZE = sizeof(NoticeChunk) + sizeof(LegacyEventHeader)
};

static bool create_private_folder(const char *path, Error *error)
{
    bool is_new = !path_exists(path);
    if (!folder_create(path, error))
        return false;
    if (is_new)
        chmod(path, 0700);
    return access(path, W_OK | X_OK) == 0 || error_from_errno(error, "cannot write to %s", path);
}

bool stream_folder_survey(StreamFolder *folder, Error *error)
{
    StringList names = {0};
    if (!create_private_folder(folder->path, error) ||
        !trace_folder_list(folder->path, &names, error))
        return error_hint(error, "give --out a folder that you can write to");
    folder->total = 0;
    folder->next_id = MAX(folder->next_id, 1);
    ARRAY_EACH(name, &names) {
        TraceName parsed;
        struct stat status;
        char *path = path_join(folder->path, *name);
        if (trace_name_parse(*name, &parsed) && parsed.kind == TRACE_NAME_STREAM &&
            lstat(path, &status) == 0) {
            folder->total += (uint64_t)status.st_size;
            if (parsed.owner < MAX_NUMBERED_ID)
                folder->next_id = MAX(folder->next_id, parsed.owner + 1);
        }
        free(path);
    }
    string_list_free(&names);
    return true;
}

StreamFiles stream_files_open(StreamFolder *folder, const WireStream *stream)
{
    return (StreamFiles){folder, stream, .first = -1, .current = -1};
}

void stream_files_close(StreamFiles *files)
{
    if (files->current != files->first)
        close(files->current);
    if (files->first >= 0) {
        flock(files->first, LOCK_UN);
        close(files->first);
    }
    files->first = files->current = -1;
}

static bool is_legacy(const StreamFiles *files)
{
    return files->stream->version != TRACE_VERSION;
}

static size_t header_size(const StreamFiles *files)
{
    return is_legacy(files) ? sizeof(LegacyEventHeader) : sizeof(struct trace_file_header);
}

static void to_device_order(const StreamFiles *files, void *fields, size_t size, const char *layout)
{
    if (files->stream->is_swapped)
        swap_fields(fields, size, layout);
}

static bool write_header(const StreamFiles *files, int fd)
{
    uint32_t order = files->stream->is_swapped != HOST_IS_BIG_ENDIAN ? TRACE_FILE_BIG_ENDIAN : 0;
    if (is_legacy(files)) {
        LegacyEventHeader header = {files->stream->legacy, .sequence = files->segments};
        header.common.opening =
            (FileOpening){TRACE_MAGIC_EVENTS, 2, sizeof(LegacyRecord), sizeof header,
                          (header.common.opening.flags & TRACE_FILE_TICKS) | order};
        to_device_order(files, &header, sizeof header, LEGACY_EVENT_HEADER_LAYOUT);
        return write_all(fd, &header, sizeof header);
    }
    struct trace_file_header header = {
        TRACE_MAGIC_EVENTS, TRACE_VERSION, sizeof(uint32_t),
        sizeof header,      order,         .sequence = files->segments};
    to_device_order(files, &header, sizeof header, OPENING_LAYOUT);
    return write_all(fd, &header, sizeof header);
}

/* Another server may share the folder, and have taken an id. */
static bool give_name(StreamFiles *files, const char *temporary)
{
    for (;;) {
        if (files->segments == 0)
            files->id = files->folder->next_id++;
        char *path = string_format("%s/trace.stream.%" PRIu64 ".%u.bin", files->folder->path,
                                   files->id, files->segments);
        bool is_named = renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_NOREPLACE) == 0;
        if (!is_named && errno == EINVAL) /* the file system lacks the flag */
            is_named = link(temporary, path) == 0 && unlink(temporary) == 0;
        free(path);
        if (is_named || errno != EEXIST || files->segments > 0)
            return is_named;
    }
}

static void account(StreamFiles *files, size_t size)
{
    files->size += size;
    files->segment_size += size;
    files->folder->total += size;
}

static bool begin_segment(StreamFiles *files, const char *data, size_t size, Error *error)
{
    char *temporary = path_join(files->folder->path, ".incoming.XXXXXX");
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd >= 0 && files->segments == 0)
        flock(fd, LOCK_EX | LOCK_NB);
    bool ok = fd >= 0 && write_header(files, fd) && write_all(fd, data, size) &&
              give_name(files, temporary);
    if (!ok)
        error_from_errno(error, "cannot write to %s", files->folder->path);
    if (!ok && fd >= 0) {
        unlink(temporary);
        close(fd);
    }
    free(temporary);
    if (!ok)
        return false;
    if (files->current != files->first)
        close(files->current);
    if (files->segments++ == 0)
        files->first = fd;
    files->current = fd;
    files->segment_size = 0;
    account(files, header_size(files) + size);
    return true;
}

static bool append(StreamFiles *files, const char *data, size_t size, Error *error)
{
    struct stat status;
    if (fstat(files->first, &status) == 0 && status.st_nlink == 0)
        return error_set(error, ERROR_SYSTEM, "its files were removed");
    if (write_all(files->current, data, size)) {
        account(files, size);
        return true;
    }
    error_from_errno(error, "cannot write to %s", files->folder->path);
    if (ftruncate(files->current, (off_t)files->segment_size) != 0)
        error_hint(error, "its last file is cut off");
    return false;
}

static uint64_t room_under(uint64_t bound, uint64_t used)
{
    return bound ? subtract_or_zero(bound, used + LAST_WORD_SIZE) : UINT64_MAX;
}

/* How much of the data, in whole chunks or records, fits `room`. */
static size_t fitting_part(const StreamFiles *files, const char *data, size_t size, uint64_t room)
{
    size_t part = 0;
    if (size <= room)
        return size;
    while (part + wire_unit_size(files->stream, data + part) <= room)
        part += wire_unit_size(files->stream, data + part);
    return part;
}

static LegacyRecord legacy_marker(const StreamFiles *files, uint64_t code, uint64_t payload)
{
    LegacyRecord marker = {.code = code, .payload = payload, .kind = LEGACY_MARKER};
    to_device_order(files, &marker, sizeof marker, "888 4 1");
    return marker;
}

static void store_last_word(StreamFiles *files, const char *option, uint64_t bound)
{
    LegacyRecord marker = legacy_marker(files, MARKER_SERVER_FULL, bound);
    NoticeChunk last = {chunk_header_sealed((struct trace_chunk){
                            .type = TRACE_CHUNK_FACTS, .used = sizeof last - sizeof last.chunk}),
                        {{TRACE_FACT_NOTICE, sizeof last - sizeof last.chunk}, TRACE_NOTICE_TEXT}};
    chunk_header_swap(&last.chunk, files->stream->is_swapped);
    to_device_order(files, &last.notice, sizeof last.notice, NOTICE_FACT_LAYOUT);
    last.chunk.process = files->process;
    snprintf(last.text, sizeof last.text,
             "the server stopped storing at its bound of %s, so later calls are missing; raise "
             "`callsight serve %s` (0 is unlimited)",
             format_bytes(bound).text, option);
    if (is_legacy(files))
        append(files, (const char *)&marker, sizeof marker, NULL);
    else
        append(files, (const char *)&last, sizeof last, NULL);
}

static StoreOutcome stop_at_bound(StreamFiles *files, bool is_total, Error *error)
{
    const StreamFolder *folder = files->folder;
    const char *option = is_total ? "--total-mb" : "--max-mb";
    uint64_t bound = is_total ? folder->max_total : folder->max_connection;
    if (files->segments &&
        (!folder->max_total || folder->total + LAST_WORD_SIZE <= folder->max_total))
        store_last_word(files, option, bound);
    error_set(error, ERROR_SYSTEM, "%s has reached %s (%s)", is_total ? folder->path : "it",
              format_bytes(bound).text, option);
    return is_total ? STORE_FOLDER_FULL : STORE_CONNECTION_FULL;
}

/* A chunk that is larger than a segment may be gets one to itself. */
static StoreOutcome store_data(StreamFiles *files, const char *data, size_t size, Error *error)
{
    const StreamFolder *folder = files->folder;
    while (size > 0) {
        size_t unit = wire_unit_size(files->stream, data);
        bool begins =
            !files->segments || unit > room_under(folder->max_segment, files->segment_size);
        size_t header = begins ? header_size(files) : 0;
        uint64_t in_total = room_under(folder->max_total, folder->total + header);
        uint64_t in_connection = room_under(folder->max_connection, files->size + header);
        uint64_t in_segment =
            room_under(folder->max_segment, begins ? header : files->segment_size);
        if (unit > in_total || unit > in_connection)
            return stop_at_bound(files, unit <= in_connection, error);
        uint64_t room = MIN(MIN(in_total, in_connection), MAX(in_segment, unit));
        size_t part = fitting_part(files, data, size, room);
        if (!(begins ? begin_segment : append)(files, data, part, error))
            return STORE_FAILED;
        if (!is_legacy(files))
            memcpy(&files->process, data + offsetof(struct trace_chunk, process), sizeof(uint64_t));
        data += part;
        size -= part;
    }
    return STORE_DONE;
}

StoreOutcome stream_files_store(StreamFiles *files, const WireItem *item, Error *error)
{
    if (item->kind != WIRE_DROPPED)
        return store_data(files, item->data, item->size, error);
    LegacyRecord marker = legacy_marker(files, MARKER_DROPPED, item->dropped);
    return store_data(files, (const char *)&marker, sizeof marker, error);
}
