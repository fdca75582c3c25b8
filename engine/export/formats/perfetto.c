/* Perfetto's own protobuf format: track events on one sequence, with each name stored once. */
#include "engine/export/protobuf.h"
#include "engine/export/tracks.h"

#include <errno.h>

/* Field numbers, by message. */
enum {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_TRACK_DESCRIPTOR = 60,

    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,

    PROCESS_PID = 1,
    PROCESS_NAME = 6,

    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,

    COUNTER_UNIT_NAME = 6,

    TRACK_EVENT_ANNOTATION = 4,
    TRACK_EVENT_TYPE = 9,
    TRACK_EVENT_NAME_ID = 10,
    TRACK_EVENT_TRACK = 11,
    TRACK_EVENT_CATEGORY = 22,
    TRACK_EVENT_NAME = 23,
    TRACK_EVENT_DOUBLE = 44,

    ANNOTATION_NUMBER = 3,
    ANNOTATION_SIGNED = 4,
    ANNOTATION_DOUBLE = 5,
    ANNOTATION_TEXT = 6,
    ANNOTATION_NAME = 10,

    INTERNED_EVENT_NAME = 2,
    INTERNED_ID = 1,
    INTERNED_TEXT = 2,
};

typedef enum {
    TYPE_BEGIN = 1,
    TYPE_END = 2,
    TYPE_INSTANT = 3,
    TYPE_COUNTER = 4
} TrackEventType;

enum {
    SEQUENCE_ID = 1,
    SEQUENCE_RESETS_NAMES = 1,
    SEQUENCE_NEEDS_NAMES = 2,
    FLUSH_BYTES = 1 << 16
};

typedef struct {
    FILE *out;
    Protobuf bytes;
    size_t packet, body; /* the open packet, and the event or descriptor in it */
} Perfetto;

/* Small numbers, since every event repeats its track's. */
static uint64_t thread_uuid(const ThreadTrack *thread)
{
    return 3 * (uint64_t)thread->id + 1;
}

static uint64_t process_uuid(const ThreadTrack *thread)
{
    return 3 * (uint64_t)thread->process_id + 2;
}

static uint64_t series_uuid(const SeriesTrack *series)
{
    return 3 * (uint64_t)series->id + 3;
}

static void flush_packets(Perfetto *perfetto)
{
    if (perfetto->bytes.count)
        fwrite(perfetto->bytes.items, 1, perfetto->bytes.count, perfetto->out);
    perfetto->bytes.count = 0;
}

static void open_packet(Perfetto *perfetto, unsigned flags)
{
    perfetto->packet = protobuf_begin(&perfetto->bytes, TRACE_PACKET);
    protobuf_integer(&perfetto->bytes, PACKET_SEQUENCE_ID, SEQUENCE_ID);
    if (flags)
        protobuf_integer(&perfetto->bytes, PACKET_SEQUENCE_FLAGS, flags);
}

static void close_packet(Perfetto *perfetto)
{
    protobuf_end(&perfetto->bytes, perfetto->body);
    protobuf_end(&perfetto->bytes, perfetto->packet);
    if (perfetto->bytes.count >= FLUSH_BYTES)
        flush_packets(perfetto);
}

static void open_track(Perfetto *perfetto, uint64_t uuid)
{
    open_packet(perfetto, 0);
    perfetto->body = protobuf_begin(&perfetto->bytes, PACKET_TRACK_DESCRIPTOR);
    protobuf_integer(&perfetto->bytes, TRACK_UUID, uuid);
}

static void open_event(Perfetto *perfetto, TrackEventType type, uint64_t track, uint64_t ns)
{
    open_packet(perfetto, type == TYPE_BEGIN ? SEQUENCE_NEEDS_NAMES : 0);
    protobuf_integer(&perfetto->bytes, PACKET_TIMESTAMP, ns);
    perfetto->body = protobuf_begin(&perfetto->bytes, PACKET_TRACK_EVENT);
    protobuf_integer(&perfetto->bytes, TRACK_EVENT_TYPE, type);
    protobuf_integer(&perfetto->bytes, TRACK_EVENT_TRACK, track);
}

/* An integer that no field can hold stays exact, as text. */
static void add_numeral(Protobuf *bytes, const char *numeral)
{
    bool is_negative = *numeral == '-';
    char *end;
    errno = 0;
    uint64_t whole =
        is_negative ? (uint64_t)strtoll(numeral, &end, 10) : strtoull(numeral, &end, 10);
    if (*end)
        protobuf_double(bytes, ANNOTATION_DOUBLE, strtod(numeral, NULL));
    else if (errno)
        protobuf_string(bytes, ANNOTATION_TEXT, numeral);
    else
        protobuf_integer(bytes, is_negative ? ANNOTATION_SIGNED : ANNOTATION_NUMBER, whole);
}

static void add_arguments(Protobuf *bytes, const SliceArgument *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t annotation = protobuf_begin(bytes, TRACK_EVENT_ANNOTATION);
        protobuf_string(bytes, ANNOTATION_NAME, arguments[i].name);
        if (arguments[i].is_numeral)
            add_numeral(bytes, arguments[i].text);
        else if (arguments[i].text)
            protobuf_string(bytes, ANNOTATION_TEXT, arguments[i].text);
        else
            protobuf_integer(bytes, ANNOTATION_NUMBER, arguments[i].number);
        protobuf_end(bytes, annotation);
    }
}

static void write_process(Perfetto *perfetto, const ThreadTrack *thread)
{
    Protobuf *bytes = &perfetto->bytes;
    open_track(perfetto, process_uuid(thread));
    size_t process = protobuf_begin(bytes, TRACK_PROCESS);
    protobuf_integer(bytes, PROCESS_PID, thread->pid);
    if (thread->process_name[0])
        protobuf_string(bytes, PROCESS_NAME, thread->process_name);
    protobuf_end(bytes, process);
    close_packet(perfetto);
}

static void write_thread(void *context, const ThreadTrack *thread)
{
    Perfetto *perfetto = context;
    Protobuf *bytes = &perfetto->bytes;
    if (thread->is_first_of_process)
        write_process(perfetto, thread);
    open_track(perfetto, thread_uuid(thread));
    size_t descriptor = protobuf_begin(bytes, TRACK_THREAD);
    protobuf_integer(bytes, THREAD_PID, thread->pid);
    protobuf_integer(bytes, THREAD_TID, thread->tid);
    if (thread->name[0])
        protobuf_string(bytes, THREAD_NAME, thread->name);
    protobuf_end(bytes, descriptor);
    close_packet(perfetto);
}

static const char *unit_name(PlotFormat format)
{
    static const char *const units[] = {
        [PLOT_MEMORY] = "bytes", [PLOT_PERCENTAGE] = "%", [PLOT_WATT] = "W"};
    return format < COUNT_OF(units) ? units[format] : NULL;
}

static void write_series(void *context, const SeriesTrack *series)
{
    Perfetto *perfetto = context;
    Protobuf *bytes = &perfetto->bytes;
    open_track(perfetto, series_uuid(series));
    protobuf_integer(bytes, TRACK_PARENT, process_uuid(series->thread));
    protobuf_string(bytes, TRACK_NAME, series->name);
    if (series->is_plot) {
        size_t counter = protobuf_begin(bytes, TRACK_COUNTER);
        if (unit_name(series->format))
            protobuf_string(bytes, COUNTER_UNIT_NAME, unit_name(series->format));
        protobuf_end(bytes, counter);
    }
    close_packet(perfetto);
}

static void intern_name(Perfetto *perfetto, const SliceName *name)
{
    Protobuf *bytes = &perfetto->bytes;
    open_packet(perfetto, SEQUENCE_NEEDS_NAMES);
    perfetto->body = protobuf_begin(bytes, PACKET_INTERNED_DATA);
    size_t entry = protobuf_begin(bytes, INTERNED_EVENT_NAME);
    protobuf_integer(bytes, INTERNED_ID, (uint64_t)name->id + 1);
    protobuf_string(bytes, INTERNED_TEXT, name->function->name);
    protobuf_end(bytes, entry);
    close_packet(perfetto);
}

static void write_begin(void *context, const ThreadTrack *thread, uint64_t ns,
                        const SliceName *name)
{
    Perfetto *perfetto = context;
    if (name->is_first)
        intern_name(perfetto, name);
    open_event(perfetto, TYPE_BEGIN, thread_uuid(thread), ns);
    protobuf_integer(&perfetto->bytes, TRACK_EVENT_NAME_ID, (uint64_t)name->id + 1);
    if (name->function->kind == FUNCTION_ZONE)
        protobuf_string(&perfetto->bytes, TRACK_EVENT_CATEGORY, "zone");
    if (name->has_namesake)
        add_arguments(&perfetto->bytes, &(SliceArgument){"location", name->function->location}, 1);
    close_packet(perfetto);
}

static void write_end(void *context, const ThreadTrack *thread, uint64_t ns, const SliceName *name,
                      const SliceArgument *arguments, size_t count)
{
    (void)name;
    Perfetto *perfetto = context;
    open_event(perfetto, TYPE_END, thread_uuid(thread), ns);
    add_arguments(&perfetto->bytes, arguments, count);
    close_packet(perfetto);
}

static void write_message(void *context, const ThreadTrack *thread, uint64_t ns, const char *text,
                          const SliceArgument *arguments, size_t count)
{
    Perfetto *perfetto = context;
    open_event(perfetto, TYPE_INSTANT, thread_uuid(thread), ns);
    protobuf_string(&perfetto->bytes, TRACK_EVENT_NAME, text);
    protobuf_string(&perfetto->bytes, TRACK_EVENT_CATEGORY, "message");
    add_arguments(&perfetto->bytes, arguments, count);
    close_packet(perfetto);
}

static void write_plot(void *context, const SeriesTrack *series, uint64_t ns, double value)
{
    Perfetto *perfetto = context;
    open_event(perfetto, TYPE_COUNTER, series_uuid(series), ns);
    protobuf_double(&perfetto->bytes, TRACK_EVENT_DOUBLE, value);
    close_packet(perfetto);
}

static void write_frame(void *context, const SeriesTrack *series, uint64_t from_ns, uint64_t to_ns)
{
    Perfetto *perfetto = context;
    open_event(perfetto, TYPE_BEGIN, series_uuid(series), from_ns);
    protobuf_string(&perfetto->bytes, TRACK_EVENT_NAME, series->name);
    protobuf_string(&perfetto->bytes, TRACK_EVENT_CATEGORY, "frame");
    close_packet(perfetto);
    open_event(perfetto, TYPE_END, series_uuid(series), to_ns);
    close_packet(perfetto);
}

/* Opens the sequence, and gives the notices and the application's own words a track. */
static void write_opening(Perfetto *perfetto, const Profile *profile)
{
    const uint64_t notes_uuid = UINT64_C(1) << 40;
    open_packet(perfetto, SEQUENCE_RESETS_NAMES);
    protobuf_end(&perfetto->bytes, perfetto->packet);
    const StringList *lists[] = {&profile->info.notices, &profile->info.app_info};
    if (!lists[0]->count && !lists[1]->count)
        return;
    open_track(perfetto, notes_uuid);
    protobuf_string(&perfetto->bytes, TRACK_NAME, "About this trace");
    close_packet(perfetto);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        ARRAY_EACH(note, lists[i]) {
            open_event(perfetto, TYPE_INSTANT, notes_uuid, profile->first_ns);
            protobuf_string(&perfetto->bytes, TRACK_EVENT_NAME, *note);
            protobuf_string(&perfetto->bytes, TRACK_EVENT_CATEGORY, i ? "app_info" : "notice");
            close_packet(perfetto);
        }
}

static bool write_perfetto(const ExportRequest *request, FILE *out, Error *error)
{
    Perfetto perfetto = {.out = out};
    TrackWriter writer = {.context = &perfetto,
                          .thread = write_thread,
                          .series = write_series,
                          .begin = write_begin,
                          .end = write_end,
                          .message = write_message,
                          .plot = write_plot,
                          .frame = write_frame};
    write_opening(&perfetto, request->profile);
    bool ok = tracks_write(request, &writer, error);
    flush_packets(&perfetto);
    ARRAY_FREE(&perfetto.bytes);
    return ok;
}

const Exporter exporter_perfetto = {
    .name = "perfetto",
    .summary = "Every call in Perfetto's own format, for traces too large for JSON",
    .needs = CAN_SHOW_TIMELINE,
    .is_binary = true,
    .write = write_perfetto,
};
