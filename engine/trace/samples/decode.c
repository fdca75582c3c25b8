/* Reads samples files. A record that names what does not exist ends its file, with a warning. */
#include "engine/trace/samples/sample_reader.h"

#include "engine/base/files.h"
#include "engine/base/utf8.h"
#include "engine/trace/decode/records.h"

#include <ctype.h>

#define MAX_WEIGHT_NS (UINT64_C(1) << 40)

enum {
    MAX_FRAMES = 1 << 26,
    MAX_MISSING = 16
};

SampleReader *sample_reader_create(Catalog *catalog, bool is_a_glance)
{
    SampleReader *reader = NEW(SampleReader);
    reader->samples.catalog = catalog;
    reader->samples.opens_no_binary = is_a_glance;
    while (reader->samples.modules.count < FIRST_RECORDED_MODULE)
        ARRAY_PUSH(&reader->samples.modules, (SampleModule){.path = "", .id = NO_ID});
    return reader;
}

void sample_reader_free(SampleReader *reader)
{
    Samples *samples = &reader->samples;
    ARRAY_EACH(file, &reader->files) {
        ARRAY_FREE(&file->modules);
        ARRAY_FREE(&file->processes);
        ARRAY_FREE(&file->series);
        ARRAY_FREE(&file->frames);
    }
    ARRAY_EACH(process, &reader->processes)
        free(process->own);
    ARRAY_EACH(series, &samples->series)
        ARRAY_FREE(&series->samples);
    string_list_free(&reader->missing);
    ARRAY_FREE(&reader->files);
    ARRAY_FREE(&reader->processes);
    ARRAY_FREE(&samples->modules);
    ARRAY_FREE(&samples->frames);
    ARRAY_FREE(&samples->series);
    ARRAY_FREE(&samples->periods);
    id_map_free(&samples->series_of_thread);
    id_map_free(&samples->counted_by_name);
    free(reader);
}

static const char *text_of(const SampleFile *file, const Record *record)
{
    return catalog_intern(file->reader->samples.catalog, record->text, record->text_length);
}

static bool add_module(void *context, const Record *record)
{
    SampleFile *file = context;
    SampleReader *reader = file->reader;
    SampleModule module = {.id = NO_ID};
    const char *at = text_of(file, record);
    for (; isxdigit((unsigned char)at[0]) && isxdigit((unsigned char)at[1]); at += 2)
        if (module.build_id_size < sizeof module.build_id)
            module.build_id[module.build_id_size++] =
                (uint8_t)strtoul((char[]){at[0], at[1], 0}, NULL, 16);
    if (*at != ' ')
        return false;
    module.path = at + 1;
    ARRAY_PUSH(&file->modules, (uint32_t)reader->samples.modules.count);
    ARRAY_PUSH(&reader->samples.modules, module);
    return true;
}

static bool add_process(void *context, const Record *record)
{
    SampleFile *file = context;
    SampleReader *reader = file->reader;
    const uint64_t *numbers = record->numbers;
    if (numbers[3] >= file->modules.count)
        return false;
    SampledProcess process = {.file = (uint32_t)(file - reader->files.items),
                              .pid = (uint32_t)numbers[0],
                              .parent_pid = (uint32_t)numbers[1],
                              .start_ns = MAX(numbers[2], file->start_ns),
                              .module = file->modules.items[numbers[3]],
                              .command = text_of(file, record)};
    reader->samples.modules.items[process.module].is_program = true;
    ARRAY_PUSH(&file->processes, (uint32_t)reader->processes.count);
    ARRAY_PUSH(&reader->processes, process);
    return true;
}

static bool add_thread(void *context, const Record *record)
{
    SampleFile *file = context;
    SampleReader *reader = file->reader;
    if (record->numbers[0] >= file->processes.count)
        return false;
    ARRAY_PUSH(&file->series, (uint32_t)reader->samples.series.count);
    ARRAY_PUSH(&reader->samples.series,
               (SampleSeries){.thread = NO_ID,
                              .process = file->processes.items[record->numbers[0]],
                              .tid = (uint32_t)record->numbers[1],
                              .name = ""});
    return true;
}

static bool name_thread(void *context, const Record *record)
{
    SampleFile *file = context;
    SampleReader *reader = file->reader;
    if (record->numbers[0] >= file->series.count)
        return false;
    reader->samples.series.items[file->series.items[record->numbers[0]]].name =
        text_of(file, record);
    return true;
}

static bool add_frame(void *context, const Record *record)
{
    SampleFile *file = context;
    SampleReader *reader = file->reader;
    uint64_t ago = record->numbers[0], module = record->numbers[1];
    if (ago > file->frames.count || module >= file->modules.count ||
        reader->samples.frames.count == MAX_FRAMES)
        return false;
    SampleFrame frame = {record->numbers[2],
                         ago ? file->frames.items[file->frames.count - ago] : NO_ID,
                         file->modules.items[module]};
    ARRAY_PUSH(&file->frames, (uint32_t)reader->samples.frames.count);
    ARRAY_PUSH(&reader->samples.frames, frame);
    return true;
}

/* Two sources may serve one thread, and each is a little late in its own way. */
static bool add_sample(void *context, const Record *record)
{
    SampleFile *file = context;
    SampleReader *reader = file->reader;
    const uint64_t *numbers = record->numbers;
    if (numbers[0] >= file->series.count || numbers[2] >= file->frames.count ||
        numbers[3] > MAX_WEIGHT_NS || reader->samples.total_ns > MAX_DURATION_NS)
        return false;
    file->last_time_ns += numbers[1] % 2 ? -(numbers[1] / 2 + 1) : numbers[1] / 2;
    Sample sample = {file->last_time_ns, numbers[3],
                     file->frames.items[file->frames.count - 1 - numbers[2]]};
    SampleSeries *series = &reader->samples.series.items[file->series.items[numbers[0]]];
    ARRAY_PUSH(&series->samples, sample);
    Sample *place = ARRAY_LAST(&series->samples);
    for (int moves = 0; moves < 256 && place > series->samples.items + series->painted &&
                        place[-1].clock_ns > sample.clock_ns;
         moves++, place--)
        *place = place[-1];
    *place = sample;
    SampledProcess *process = &reader->processes.items[series->process];
    process->last_ns = MAX(process->last_ns, sample.clock_ns);
    process->total_ns += sample.weight_ns;
    series->total_ns += sample.weight_ns;
    reader->samples.total_ns += sample.weight_ns;
    return true;
}

static bool note_start(void *context, const Record *record)
{
    SampleFile *file = context;
    SampleReader *reader = file->reader;
    file->start_ns = file->last_time_ns = record->numbers[0];
    reader->samples.flags |= (unsigned)record->numbers[1];
    return true;
}

static bool note_period(void *context, const Record *record)
{
    SampleFile *file = context;
    SampleReader *reader = file->reader;
    ARRAY_PUSH(&reader->samples.periods, (SamplePeriod){MAX(record->numbers[0], file->start_ns),
                                                        MIN(record->numbers[1], MAX_WEIGHT_NS)});
    return true;
}

static bool note_loss(void *context, const Record *record)
{
    SampleFile *file = context;
    SampleReader *reader = file->reader;
    reader->samples.lost_ns =
        MIN(reader->samples.lost_ns + MIN(record->numbers[0], MAX_WEIGHT_NS), MAX_DURATION_NS);
    return true;
}

static bool note_scheduling(void *context, const Record *record)
{
    SampleFile *file = context;
    const uint64_t *numbers = record->numbers;
    if (numbers[0] >= file->series.count)
        return false;
    SampleSeries *series = &file->reader->samples.series.items[file->series.items[numbers[0]]];
    series->run_ns = MIN(series->run_ns + MIN(numbers[1], MAX_DURATION_NS), MAX_DURATION_NS);
    series->queued_ns = MIN(series->queued_ns + MIN(numbers[2], MAX_DURATION_NS), MAX_DURATION_NS);
    return true;
}

static bool note_missing(void *context, const Record *record)
{
    SampleReader *reader = ((SampleFile *)context)->reader;
    Text notice = {0};
    text_add_printable(&notice, record->text, record->text_length);
    if (reader->missing.count < MAX_MISSING)
        string_list_add_once(&reader->missing, text_string(&notice));
    text_free(&notice);
    return true;
}

static bool note_end(void *context, const Record *record)
{
    SampleFile *file = context;
    file->end_ns = record->numbers[0];
    return true;
}

static const RecordKind kinds[] = {[SAMPLES_START] = {2, note_start},
                                   [SAMPLES_MODULE] = {0, add_module},
                                   [SAMPLES_PROCESS] = {4, add_process},
                                   [SAMPLES_THREAD] = {2, add_thread},
                                   [SAMPLES_NAME] = {1, name_thread},
                                   [SAMPLES_FRAME] = {3, add_frame},
                                   [SAMPLES_SAMPLE] = {4, add_sample},
                                   [SAMPLES_PERIOD] = {2, note_period},
                                   [SAMPLES_LOST] = {1, note_loss},
                                   [SAMPLES_END] = {1, note_end},
                                   [SAMPLES_SCHEDULING] = {3, note_scheduling},
                                   [SAMPLES_MISSING] = {0, note_missing}};

static SampleFile *file_for(SampleReader *reader, TraceFile *file)
{
    ARRAY_EACH(known, &reader->files)
        if (known->file == file)
            return known;
    ARRAY_PUSH(&reader->files, (SampleFile){.reader = reader, .file = file});
    for (uint32_t module = 0; module < FIRST_RECORDED_MODULE; module++)
        ARRAY_PUSH(&ARRAY_LAST(&reader->files)->modules, module);
    return ARRAY_LAST(&reader->files);
}

void sample_reader_examine(TraceReader *reader, TraceFile *file)
{
    if (reader->is_a_glance && trace_name_is_side_file(&file->parsed))
        return;
    SampleFile *own = file_for(reader->sampled, file);
    bool was_being_written = own->is_being_written;
    own->is_being_written = !own->end_ns && input_has_writer(&reader->folder, file->name);
    if (was_being_written != own->is_being_written)
        reader_note_change(reader, TRACE_GREW);
    if (was_being_written && !own->is_being_written)
        input_update(&reader->folder, file);
    if (records_read(&reader->folder, file, kinds, COUNT_OF(kinds), own)) {
        reader->has_late_waits |= reader->has_read && !reader->sampled->samples.are_trace;
        reader_note_change(reader, TRACE_GREW);
    }
    file->is_essential = own->frames.count > 0;
    file->is_cut_off = file->position < file->size && !own->is_being_written;
}
