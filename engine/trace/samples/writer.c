#include "engine/trace/samples/writer.h"

#include "engine/base/hash.h"
#include "engine/base/id_map.h"
#include "engine/base/text.h"
#include "engine/base/units.h"
#include "engine/trace/decode/records.h"
#include "engine/trace/side_files.h"
#include "engine/trace/write/output.h"

#include <sys/file.h>

struct SampleWriter {
    TraceOutput output;
    Text pending;
    uint64_t flushed, last_time_ns;
    uint32_t modules, processes, threads;
    IdMap frame_by_hash;
    bool is_worth_keeping, has_failed;
};

SampleWriter *sample_writer_create(const char *folder, uint32_t pid, bool is_trace, unsigned flags,
                                   Error *error)
{
    static const SideFileHeader header = {SIDE_MAGIC_SAMPLES, SIDE_FILE_VERSION, 1};
    SampleWriter *writer = NEW(SampleWriter);
    writer->modules = FIRST_RECORDED_MODULE;
    writer->last_time_ns = clock_now_ns();
    text_add_bytes(&writer->pending, &header, sizeof header);
    RECORD_ADD(&writer->pending, SAMPLES_START, "", writer->last_time_ns, flags);
    char *name = is_trace ? string_format("trace.sampled.%u.bin", pid)
                          : string_format("trace.%u.samples", pid);
    bool ok = trace_output_create(&writer->output, folder, name, error);
    free(name);
    if (ok)
        flock(writer->output.descriptor, LOCK_EX); /* tells readers that more may come */
    if (ok && sample_writer_flush(writer, error))
        return writer;
    sample_writer_close(writer);
    return NULL;
}

void sample_writer_close(SampleWriter *writer)
{
    if (!writer)
        return;
    if (writer->is_worth_keeping) {
        RECORD_ADD(&writer->pending, SAMPLES_END, "", clock_now_ns());
        sample_writer_flush(writer, NULL);
        trace_output_close(&writer->output);
    } else {
        trace_output_remove(&writer->output);
    }
    text_free(&writer->pending);
    id_map_free(&writer->frame_by_hash);
    free(writer);
}

bool sample_writer_flush(SampleWriter *writer, Error *error)
{
    Text *pending = &writer->pending;
    if (pending->length && !writer->has_failed)
        writer->has_failed =
            !trace_output_append(&writer->output, pending->data, pending->length, error);
    writer->flushed += pending->length;
    text_truncate(pending, 0);
    return !writer->has_failed;
}

uint64_t sample_writer_size(const SampleWriter *writer)
{
    return writer->flushed + writer->pending.length;
}

uint32_t sample_write_module(SampleWriter *writer, const char *path, const char *build_id)
{
    char *text = string_format("%s %s", build_id, path);
    record_add(&writer->pending, SAMPLES_MODULE, NULL, 0, text);
    free(text);
    return writer->modules++;
}

uint32_t sample_write_process(SampleWriter *writer, uint32_t pid, uint32_t parent_pid,
                              uint64_t start_ns, uint32_t module, const char *command)
{
    RECORD_ADD(&writer->pending, SAMPLES_PROCESS, command, pid, parent_pid, start_ns, module);
    return writer->processes++;
}

uint32_t sample_write_thread(SampleWriter *writer, uint32_t process, uint32_t tid)
{
    RECORD_ADD(&writer->pending, SAMPLES_THREAD, "", process, tid);
    return writer->threads++;
}

/* Among a few million frames, two hashes of 64 bits are as good as never equal. */
uint32_t sample_write_frame(SampleWriter *writer, uint32_t caller, uint32_t module,
                            uint64_t address)
{
    uint64_t key = hash_number(hash_number(id_pair(caller, module))) + address;
    uint32_t frame = id_map_get(&writer->frame_by_hash, key);
    if (frame == NO_ID) {
        frame = (uint32_t)writer->frame_by_hash.count;
        id_map_put(&writer->frame_by_hash, key, frame);
        RECORD_ADD(&writer->pending, SAMPLES_FRAME, "", caller == NO_ID ? 0 : frame - caller,
                   module, address);
    }
    return frame;
}

void sample_write_name(SampleWriter *writer, uint32_t thread, const char *name)
{
    RECORD_ADD(&writer->pending, SAMPLES_NAME, name, thread);
}

void sample_write(SampleWriter *writer, uint32_t thread, uint64_t time_ns, uint32_t frame,
                  uint64_t weight_ns)
{
    uint64_t last_ns = writer->last_time_ns;
    uint64_t step = time_ns >= last_ns ? 2 * (time_ns - last_ns) : 2 * (last_ns - time_ns) - 1;
    RECORD_ADD(&writer->pending, SAMPLES_SAMPLE, "", thread, step,
               writer->frame_by_hash.count - 1 - frame, weight_ns);
    writer->last_time_ns = time_ns;
    writer->is_worth_keeping = true;
}

void sample_write_period(SampleWriter *writer, uint64_t time_ns, uint64_t period_ns)
{
    RECORD_ADD(&writer->pending, SAMPLES_PERIOD, "", time_ns, period_ns);
    writer->is_worth_keeping = true;
}

void sample_write_loss(SampleWriter *writer, uint64_t ns)
{
    RECORD_ADD(&writer->pending, SAMPLES_LOST, "", ns);
}

void sample_write_missing(SampleWriter *writer, const char *notice)
{
    record_add(&writer->pending, SAMPLES_MISSING, NULL, 0, notice);
}

void sample_write_scheduling(SampleWriter *writer, uint32_t thread, uint64_t run_ns,
                             uint64_t queued_ns)
{
    RECORD_ADD(&writer->pending, SAMPLES_SCHEDULING, "", thread, run_ns, queued_ns);
}
