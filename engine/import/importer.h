/* One import, as the formats share it. A format is a file under formats/ and a row in import.c.
 *
 * Names, functions and threads get ids here, before the trace is opened, because some inputs say
 * only at their end what kind of profile they are. Past a limit the import has failed: ids are
 * then 0, which stays valid, and the input ends. */
#ifndef ENGINE_IMPORT_IMPORTER_H
#define ENGINE_IMPORT_IMPORTER_H

#include "engine/base/string_pool.h"
#include "engine/import/import.h"
#include "engine/import/source.h"
#include "engine/import/spool.h"
#include "engine/trace/write/writer.h"

#define NO_NAME 0 /* the id of "" */
/* Linux has no tid from here on, so these serve for tracks that the input gives none. */
#define FIRST_MADE_UP_TID (UINT32_C(1) << 22)

typedef struct {
    uint32_t name, place; /* the place is a binary's path, or "file:line" */
    bool is_zone;
    bool has_start, has_namesakes;
    uint16_t start;  /* within its page */
    WriterSite site; /* 0 until it is written */
} ImportedFunction;

typedef struct {
    uint32_t pid, tid, name;
} ImportedThread;

typedef struct {
    const ImportOptions *options;
    ImportResult *result;
    Source *source;
    Spool *spool;
    TraceWriter *writer;
    Error failure;
    uint64_t events; /* the format counts what it understood */

    StringPool names;
    size_t name_bytes, open_calls;
    ARRAY(ImportedFunction) functions;
    ARRAY(ImportedThread) threads;
    IdMap functions_by_names, namesakes_by_start, threads_by_ids;
    uint64_t bad_lines, first_bad_line, spooled, replayed;
    Text first_bad_text;
    bool reads_comments; /* the format tells them from its own lines */
} Importer;

typedef struct {
    const char *name;
    const char *hint; /* for input in which nothing could be read */
    /* Either may be NULL. A format of lines is chosen if most of the first ones are its own. */
    bool (*has_opening)(Span opening);
    bool (*has_line)(Span line);
    /* Reads all, opens the trace if there were events, writes them, and sets the summary. */
    void (*read)(Importer *importer);
} ImportFormat;

extern const ImportFormat import_branches, import_samples, import_folded, import_chrome;

void importer_open(Importer *importer, Source *source, const ImportOptions *options,
                   ImportResult *result);
void importer_close(Importer *importer);
bool importer_has_failed(const Importer *importer);

/* It passes over comments, and reports a line that holds a NUL. */
bool importer_next_line(Importer *importer, Span *line);
void importer_bad_line(Importer *importer, uint64_t number, Span text);
void importer_notice(Importer *importer, const char *format, ...) PRINTF_LIKE(2);
/* "1 gap", "141 gaps". */
typedef struct {
    char text[64];
} Counted;
Counted counted(uint64_t count, const char *noun);

uint32_t importer_name(Importer *importer, Span name);
const char *importer_name_text(const Importer *importer, uint32_t name);
uint32_t importer_function(Importer *importer, uint32_t name, uint32_t place, bool is_zone);
/* Of the functions with that one's name and place, the one that starts at the address. */
uint32_t importer_namesake_at(Importer *importer, uint32_t function, uint64_t start);
/* An index into `threads`. */
uint32_t importer_thread(Importer *importer, uint32_t pid, uint32_t tid);
/* A format says so whenever one of its stacks grows or shrinks. */
void importer_count_open_calls(Importer *importer, size_t before, size_t now);

/* Gives the event the next place in the order, and returns that. */
uint64_t importer_spool(Importer *importer, Spooled event);
/* Thread by thread, in order of time. */
bool importer_next_spooled(Importer *importer, Spooled *event);
/* Gives `take` each spooled event in that order, and then NULL. What it adds to `next` is what
 * is spooled afterwards. Texts stay where they are. */
typedef void SpoolPass(void *context, const Spooled *event, Spool *next);
void importer_respool(Importer *importer, SpoolPass *take, void *context);

/* False if there is nothing to write, or the import has failed. The rest need it done. */
bool importer_open_trace(Importer *importer, CaptureMode mode);
WriterSite importer_site(Importer *importer, uint32_t function);
WriterThread *importer_track(Importer *importer, uint32_t thread);

#endif
