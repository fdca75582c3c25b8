#include "engine/trace/decode/identify.h"

#include "engine/base/version.h"
#include "engine/trace/decode/bytes.h"
#include "engine/trace/legacy/format.h"
#include "engine/trace/samples/format.h"
#include "engine/trace/side_files.h"
#include "engine/trace/stored_names.h"

enum {
    SHORT_HEADER_SIZE = offsetof(FileOpening, header_size),
    MAX_HEADER_SIZE = 1 << 16
};

typedef struct {
    const char *magic;
    uint32_t version;
    FileFormat format;
    uint32_t record_size, least_header_size;
} KnownFormat;

static const KnownFormat known_formats[] = {
    {TRACE_MAGIC_EVENTS, 1, FORMAT_LEGACY_EVENTS, sizeof(LegacyRecord), SHORT_HEADER_SIZE},
    {TRACE_MAGIC_EVENTS, 2, FORMAT_LEGACY_EVENTS, sizeof(LegacyRecord), sizeof(LegacyEventHeader)},
    {TRACE_MAGIC_SUMMARY, 1, FORMAT_LEGACY_SUMMARY, SUMMARY_1_RECORD_SIZE, SUMMARY_1_HEADER_SIZE},
    {TRACE_MAGIC_SUMMARY, 2, FORMAT_LEGACY_SUMMARY, sizeof(LegacySummaryRecord),
     sizeof(LegacySummaryHeader)},
    {TRACE_MAGIC_EVENTS, 3, FORMAT_CHUNKED, sizeof(uint32_t), sizeof(struct trace_file_header)},
    {TRACE_MAGIC_SUMMARY, 3, FORMAT_CHUNKED, sizeof(uint32_t), sizeof(struct trace_file_header)},
    {SIDE_MAGIC_SAMPLES, SIDE_FILE_VERSION, FORMAT_SAMPLES, 1, SHORT_HEADER_SIZE},
    {SIDE_MAGIC_NAMES, SIDE_FILE_VERSION, FORMAT_NAMES, 1, SHORT_HEADER_SIZE},
    {SIDE_MAGIC_ENDING, SIDE_FILE_VERSION, FORMAT_ENDING, sizeof(EndingRecord), SHORT_HEADER_SIZE},
    {SIDE_MAGIC_SWITCHES, SIDE_FILE_VERSION, FORMAT_SWITCHES, sizeof(WaitRecord),
     SHORT_HEADER_SIZE},
};

static const KnownFormat *find_format(TraceFile *file, const FileOpening *opening)
{
    bool knows_magic = false;
    for (size_t i = 0; i < COUNT_OF(known_formats); i++) {
        if (memcmp(opening->magic, known_formats[i].magic, sizeof opening->magic) != 0)
            continue;
        if (opening->version == known_formats[i].version)
            return &known_formats[i];
        knows_magic = true;
    }
    if (knows_magic)
        file_problem(file, "was skipped: callsight %s cannot read its version, %u",
                     CALLSIGHT_VERSION, opening->version);
    else
        file_problem(file, "was skipped: it is not a trace file (wrong magic)");
    return NULL;
}

void identify_file(InputFolder *folder, TraceFile *file)
{
    static const char unwritten[sizeof(FileOpening){0}.magic];
    FileOpening opening = {0};
    size_t size = input_read(folder, file, 0, &opening, sizeof opening);
    if (size < SHORT_HEADER_SIZE || memcmp(opening.magic, unwritten, sizeof unwritten) == 0 ||
        opening.version == 0)
        return;
    file->is_swapped = version_is_swapped(opening.version);
    if (file->is_swapped)
        swap_fields(&opening, sizeof opening, OPENING_LAYOUT);

    const KnownFormat *known = find_format(file, &opening);
    if (!known)
        return;
    if (known->least_header_size == SHORT_HEADER_SIZE) {
        opening.header_size = SHORT_HEADER_SIZE;
        opening.flags = 0;
    }
    if (file->size < known->least_header_size)
        return;
    if (opening.record_size != known->record_size) {
        file_problem(file, "was skipped: its record size is %u, not %u", opening.record_size,
                     known->record_size);
    } else if (opening.header_size < known->least_header_size ||
               opening.header_size > MAX_HEADER_SIZE) {
        file_problem(file, "was skipped: its header is damaged");
    } else if (file->size >= opening.header_size) {
        file->format = known->format;
        file->version = opening.version;
        file->flags = opening.flags;
        file->position = file->header_size = opening.header_size;
    }
}
