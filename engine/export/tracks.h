/* A trace as timeline viewers see it: tracks that hold slices, instants and counter values.
 * This replays the trace and streams it to a format, which only has to encode it. */
#ifndef ENGINE_EXPORT_TRACKS_H
#define ENGINE_EXPORT_TRACKS_H

#include "engine/export/export.h"

/* Every string below is valid UTF-8 without control characters. */
typedef struct {
    uint32_t id;       /* counts up from 0, as do those of threads and of series */
    uint32_t pid, tid; /* never 0, and no two threads have the same pair */
    const char *name;
    uint32_t process_id;
    const char *process_name;
    bool is_first_of_process;
} ThreadTrack;

/* A plot, or a set of frames, of one process. */
typedef struct {
    uint32_t id;
    const ThreadTrack *thread; /* the first that added to it */
    const char *name;
    bool is_plot;
    PlotFormat format;
} SeriesTrack;

typedef struct {
    const char *name;
    const char *text; /* NULL for a number */
    uint64_t number;
    bool is_numeral; /* `text` is a number of any sign and size, as JSON writes it */
} SliceArgument;

typedef struct {
    FunctionId id;
    const Function *function;
    bool has_namesake; /* only its location tells it from another function */
    bool is_first;     /* no earlier slice was of this function */
} SliceName;

/* Each track is announced before its first use. A thread's slices nest, and come in time order. */
typedef struct {
    void *context;
    void (*thread)(void *context, const ThreadTrack *thread);
    void (*series)(void *context, const SeriesTrack *series); /* may be NULL */
    void (*begin)(void *context, const ThreadTrack *thread, uint64_t ns, const SliceName *name);
    void (*end)(void *context, const ThreadTrack *thread, uint64_t ns, const SliceName *name,
                const SliceArgument *arguments, size_t argument_count);
    void (*message)(void *context, const ThreadTrack *thread, uint64_t ns, const char *text,
                    const SliceArgument *arguments, size_t argument_count);
    void (*plot)(void *context, const SeriesTrack *series, uint64_t ns, double value);
    void (*frame)(void *context, const SeriesTrack *series, uint64_t from_ns, uint64_t to_ns);
} TrackWriter;

/* Only the calls that match the request's filter become slices. */
bool tracks_write(const ExportRequest *request, const TrackWriter *writer, Error *error);

#endif
