#include "engine/import/importer.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/base/utf8.h"
#include "engine/symbols/names.h"

#include <inttypes.h>

enum {
    SMALLEST_PAGE = 4096,
    SHOWN_OF_BAD_LINE = 60,
    EVENTS_A_REPORT = 1 << 16
};

void importer_open(Importer *importer, Source *source, const ImportOptions *options,
                   ImportResult *result)
{
    *importer = (Importer){.options = options, .result = result, .source = source};
    importer->spool = spool_create(&importer->failure);
    string_pool_add(&importer->names, "");
}

void importer_close(Importer *importer)
{
    trace_writer_discard(importer->writer);
    spool_free(importer->spool);
    string_pool_free(&importer->names);
    ARRAY_FREE(&importer->functions);
    ARRAY_FREE(&importer->threads);
    id_map_free(&importer->functions_by_names);
    id_map_free(&importer->namesakes_by_start);
    id_map_free(&importer->threads_by_ids);
    text_free(&importer->first_bad_text);
}

bool importer_has_failed(const Importer *importer)
{
    return importer->failure.kind != ERROR_NONE || importer->source->failure.kind != ERROR_NONE ||
           (importer->writer && trace_writer_has_failed(importer->writer));
}

static uint32_t refuse(Importer *importer, unsigned limit, const char *things)
{
    error_set(&importer->failure, ERROR_BAD_INPUT, "%s has more than %u %s",
              importer->options->name, limit, things);
    error_hint(&importer->failure, "import a shorter recording");
    return 0;
}

bool importer_next_line(Importer *importer, Span *line)
{
    while (!importer_has_failed(importer) && source_next_line(importer->source, line)) {
        if (memchr(line->at, 0, span_length(*line)))
            importer_bad_line(importer, importer->source->line_number, span_of(""));
        else if (importer->reads_comments || !span_starts_with(*line, "#"))
            return true;
    }
    return false;
}

void importer_bad_line(Importer *importer, uint64_t number, Span text)
{
    if (importer->bad_lines++)
        return;
    importer->first_bad_line = number;
    text = span_trim(text);
    text_add_printable(&importer->first_bad_text, text.at,
                       MIN(span_length(text), (size_t)SHOWN_OF_BAD_LINE));
    if (span_length(text) > SHOWN_OF_BAD_LINE)
        text_add(&importer->first_bad_text, "...");
}

void importer_notice(Importer *importer, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&text, format, arguments);
    va_end(arguments);
    string_list_take(&importer->result->notices, text_take(&text));
}

Counted counted(uint64_t count, const char *noun)
{
    Counted phrase;
    snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " %s%s", count, noun,
             count == 1 ? "" : "s");
    return phrase;
}

uint32_t importer_name(Importer *importer, Span name)
{
    size_t length = MIN(span_length(name), (size_t)IMPORT_MAX_NAME);
    if (!length)
        return NO_NAME;
    uint32_t id = string_pool_find(&importer->names, name.at, length);
    if (id != NO_ID)
        return id;
    if (importer->names.strings.count > IMPORT_MAX_NAMES)
        return refuse(importer, IMPORT_MAX_NAMES, "different names");
    importer->name_bytes += length;
    if (importer->name_bytes > IMPORT_MAX_NAME_BYTES)
        return refuse(importer, IMPORT_MAX_NAME_BYTES >> 20, "MB of different names");
    return string_pool_id(&importer->names, name.at, length);
}

const char *importer_name_text(const Importer *importer, uint32_t name)
{
    return importer->names.strings.items[name];
}

static uint32_t find_or_add(Importer *importer, IdMap *known, uint64_t key,
                            ImportedFunction function)
{
    uint32_t id = id_map_get(known, key);
    if (id != NO_ID)
        return id;
    if (importer->functions.count == IMPORT_MAX_NAMES)
        return refuse(importer, IMPORT_MAX_NAMES, "functions");
    id = (uint32_t)importer->functions.count;
    id_map_put(known, key, id);
    ARRAY_PUSH(&importer->functions, function);
    return id;
}

uint32_t importer_function(Importer *importer, uint32_t name, uint32_t place, bool is_zone)
{
    return find_or_add(importer, &importer->functions_by_names, id_pair(name, place * 2 + is_zone),
                       (ImportedFunction){name, place, is_zone});
}

/* Each process has a binary at its own address, so only the place within a page is the same. */
uint32_t importer_namesake_at(Importer *importer, uint32_t function, uint64_t start)
{
    ImportedFunction *first = &importer->functions.items[function];
    uint16_t in_page = start % SMALLEST_PAGE;
    if (!first->has_start || first->start == in_page) {
        first->has_start = true;
        first->start = in_page;
        return function;
    }
    first->has_namesakes = true;
    ImportedFunction other = *first;
    other.start = in_page;
    return find_or_add(importer, &importer->namesakes_by_start, id_pair(function, in_page), other);
}

uint32_t importer_thread(Importer *importer, uint32_t pid, uint32_t tid)
{
    uint32_t index = id_map_get(&importer->threads_by_ids, id_pair(pid, tid));
    if (index != NO_ID)
        return index;
    if (importer->threads.count == IMPORT_MAX_THREADS)
        return refuse(importer, IMPORT_MAX_THREADS, "threads");
    index = (uint32_t)importer->threads.count;
    id_map_put(&importer->threads_by_ids, id_pair(pid, tid), index);
    ARRAY_PUSH(&importer->threads, (ImportedThread){pid, tid});
    return index;
}

void importer_count_open_calls(Importer *importer, size_t before, size_t now)
{
    importer->open_calls += now - before;
    if (importer->open_calls > IMPORT_MAX_OPEN_CALLS)
        refuse(importer, IMPORT_MAX_OPEN_CALLS, "calls open at once");
}

uint64_t importer_spool(Importer *importer, Spooled event)
{
    event.order = importer->spooled++;
    spool_add(importer->spool, &event);
    return event.order;
}

bool importer_next_spooled(Importer *importer, Spooled *event)
{
    if (++importer->replayed % EVENTS_A_REPORT == 0)
        progress_report(importer->source->progress, MIN(importer->replayed, importer->spooled),
                        importer->spooled, &importer->failure);
    return !importer_has_failed(importer) && spool_next(importer->spool, event);
}

void importer_respool(Importer *importer, SpoolPass *take, void *context)
{
    Spool *next = spool_create(&importer->failure);
    for (Spooled event; importer_next_spooled(importer, &event);)
        take(context, &event, next);
    take(context, NULL, next);
    spool_hand_over_texts(importer->spool, next);
    spool_free(importer->spool);
    importer->spool = next;
    importer->replayed = 0;
}

bool importer_open_trace(Importer *importer, CaptureMode mode)
{
    if (importer->events && !importer_has_failed(importer))
        importer->writer = trace_writer_open(importer->options->folder, mode, &importer->failure);
    return importer->writer != NULL;
}

/* Tools put a module before a symbol, as in "app`", and an offset or a kind after it, as in "+0x1c"
 * and "_[k]" or "@plt". macOS adds an underscore. NULL if there is no mangled name in it. */
static char *demangle_frame(const char *frame)
{
    const char *tick = strchr(frame, '`'), *start = tick ? tick + 1 : frame;
    const char *end = start + strcspn(start, "+[");
    end -= *end == '[' && end > start && end[-1] == '_';
    const char *stub = strstr(start, "@plt");
    end = stub && stub < end ? stub : end;
    const char *mangled = start + (end - start > 2 && string_starts_with(start, "__"));
    char *symbol = string_copy_bytes(mangled, (size_t)(end - mangled));
    char *name = symbol_demangled(symbol);
    char *whole = name ? string_format("%.*s%s%s", (int)(start - frame), frame, name, end) : NULL;
    free(name);
    free(symbol);
    return whole;
}

WriterSite importer_site(Importer *importer, uint32_t function)
{
    ImportedFunction *imported = &importer->functions.items[function];
    if (imported->site)
        return imported->site;
    const char *place = importer_name_text(importer, imported->place);
    const char *colon = strrchr(place, ':');
    uint64_t line = 0;
    bool is_source = colon && parse_count(colon + 1, &line) && line <= UINT32_MAX;
    char *file = is_source ? string_copy_bytes(place, (size_t)(colon - place))
                 : imported->has_namesakes
                     ? string_format("%s+0x...%03x", path_base_name(place), imported->start)
                     : NULL;
    const char *name = imported->name ? importer_name_text(importer, imported->name) : "[unnamed]";
    char *demangled = demangle_frame(name);
    Function described = {.name = demangled ? demangled : name,
                          .file = file,
                          .module = is_source ? NULL : place,
                          .line = is_source ? (uint32_t)line : 0,
                          .kind = imported->is_zone ? FUNCTION_ZONE : FUNCTION_CODE};
    imported->site = trace_writer_function(importer->writer, &described);
    free(demangled);
    free(file);
    return imported->site;
}

WriterThread *importer_track(Importer *importer, uint32_t thread)
{
    const ImportedThread *imported = &importer->threads.items[thread];
    return trace_writer_thread(importer->writer, imported->pid, imported->tid,
                               importer_name_text(importer, imported->name));
}
