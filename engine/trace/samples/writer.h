/* Writes a samples file. Stacks share their outer frames, so a sample takes about 12 bytes and a
 * few for each frame that is new. */
#ifndef ENGINE_TRACE_SAMPLES_WRITER_H
#define ENGINE_TRACE_SAMPLES_WRITER_H

#include "engine/base/error.h"
#include "engine/trace/samples/format.h"

#include <stdint.h>

typedef struct SampleWriter SampleWriter;

/* With `is_trace`, the file is a trace by itself, and no side file. `flags` are SamplesFlag bits.
 */
SampleWriter *sample_writer_create(const char *folder, uint32_t pid, bool is_trace, unsigned flags,
                                   Error *error);
/* Removes a trace without a sample, and a side file without a period: nothing took samples. */
void sample_writer_close(SampleWriter *writer);
/* Lets a live reader see all so far. After a failure, nothing more is written. */
bool sample_writer_flush(SampleWriter *writer, Error *error);
uint64_t sample_writer_size(const SampleWriter *writer);

/* These give the number of what they add. */
uint32_t sample_write_module(SampleWriter *writer, const char *path, const char *build_id);
uint32_t sample_write_process(SampleWriter *writer, uint32_t pid, uint32_t parent_pid,
                              uint64_t start_ns, uint32_t module, const char *command);
uint32_t sample_write_thread(SampleWriter *writer, uint32_t process, uint32_t tid);
/* `caller` is NO_ID for the outermost. A frame that is known is not written again. */
uint32_t sample_write_frame(SampleWriter *writer, uint32_t caller, uint32_t module,
                            uint64_t address);

void sample_write_name(SampleWriter *writer, uint32_t thread, const char *name);
void sample_write(SampleWriter *writer, uint32_t thread, uint64_t time_ns, uint32_t frame,
                  uint64_t weight_ns);
void sample_write_period(SampleWriter *writer, uint64_t time_ns, uint64_t period_ns);
void sample_write_loss(SampleWriter *writer, uint64_t ns);
void sample_write_missing(SampleWriter *writer, const char *notice);
void sample_write_scheduling(SampleWriter *writer, uint32_t thread, uint64_t run_ns,
                             uint64_t queued_ns);

#endif
