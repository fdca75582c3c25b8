/* Finds the kind of an input, has its format read it, and completes the trace. */
#include "engine/import/import.h"

#include "engine/base/files.h"
#include "engine/import/importer.h"
#include "engine/import/perf_data.h"

#include <inttypes.h>

/* A line goes to the first that knows it, and a line of perf can end in a number too. */
static const ImportFormat *const formats[] = {&import_chrome, &import_branches, &import_samples,
                                              &import_folded};

const char *import_kind_at(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index]->name : NULL;
}

static const ImportFormat *format_of_most_lines(Span opening)
{
    size_t votes[COUNT_OF(formats)] = {0}, lines = 0, best = 0;
    while (!span_is_empty(opening)) {
        Span line = span_take_line(&opening);
        if (span_is_empty(span_trim(line)) || *line.at == '#')
            continue;
        lines++;
        size_t i = 0;
        while (i < COUNT_OF(formats) && !(formats[i]->has_line && formats[i]->has_line(line)))
            i++;
        if (i < COUNT_OF(formats) && ++votes[i] > votes[best])
            best = i;
    }
    return votes[best] && votes[best] * 3 >= lines ? formats[best] : NULL;
}

/* The command that unpacks such data to standard output; NULL if it is not packed. Short texts are
 * stored as they are, and would pass for folded stacks. */
static const char *unpacker_of(Span opening)
{
    static const char *const packers[][2] = {{"\3757zXZ", "xz -dc"},
                                             {"\x28\xb5\x2f\xfd", "zstd -dc"},
                                             {"\x04\x22\x4d\x18", "lz4 -dc"},
                                             {"BZh91AY&SY", "bzip2 -dc"},
                                             {"PK\3\4", "unzip -p"}};
    for (size_t i = 0; i < COUNT_OF(packers); i++)
        if (span_starts_with(opening, packers[i][0]))
            return packers[i][1];
    return NULL;
}

static const ImportFormat *choose_format(const char *kind, Span opening)
{
    if (unpacker_of(opening))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (kind ? string_equal(kind, formats[i]->name)
                 : formats[i]->has_opening && formats[i]->has_opening(opening))
            return formats[i];
    return kind ? NULL : format_of_most_lines(opening);
}

static bool refuse_unknown(const Importer *importer, Error *error)
{
    const Source *source = importer->source;
    const char *name = importer->options->name;
    if (source->is_damaged) {
        error_set(error, ERROR_BAD_INPUT, "the gzip data of %s is damaged", name);
        return error_hint(error, "copy it again");
    }
    if (unpacker_of(source->unread)) {
        error_set(error, ERROR_BAD_INPUT, "%s is packed, and not by gzip", name);
        return error_hint(error, "use `%s FILE | callsight import -`", unpacker_of(source->unread));
    }
    if (span_starts_with(source->unread, "MLTRACE") ||
        span_starts_with(source->unread, "MLSUMRY")) {
        error_set(error, ERROR_BAD_INPUT, "%s is a file of a callsight trace", name);
        return error_hint(error, "give its folder to `callsight analyze` or `callsight browse`");
    }
    importer->result->was_empty = span_is_empty(span_trim(source->unread));
    error_set(error, ERROR_BAD_INPUT,
              importer->result->was_empty ? "%s is empty" : "%s is of no known kind", name);
    return error_hint(error, "callsight imports `perf script` text, perf.data, folded stacks and "
                             "Chrome JSON, plain or gzipped");
}

static char *describe_bad_lines(const Importer *importer)
{
    const char *text = text_string(&importer->first_bad_text);
    return string_format("%s could not be read; the first is line %" PRIu64 "%s%s",
                         counted(importer->bad_lines, "line").text, importer->first_bad_line,
                         *text ? ": " : "", text);
}

static bool refuse_empty(const Importer *importer, const ImportFormat *format, Error *error)
{
    char *bad_lines = importer->bad_lines ? describe_bad_lines(importer) : NULL;
    importer->result->was_empty = !bad_lines;
    error_set(error, ERROR_BAD_INPUT, "%s holds no events%s%s", importer->options->name,
              bad_lines ? ": " : "", bad_lines ? bad_lines : "");
    free(bad_lines);
    return error_hint(error, "%s", format->hint);
}

static bool finish_trace(Importer *importer, Error *error)
{
    const ImportOptions *options = importer->options;
    StringList *notices = &importer->result->notices;
    if (importer->bad_lines)
        string_list_take(notices, describe_bad_lines(importer));
    if (importer->source->is_damaged)
        string_list_add(notices, "the gzip data is damaged or cut off; what came before is shown");
    for (size_t i = 0; options->notices && i < options->notices->count; i++)
        string_list_add(notices, options->notices->items[i]);
    TraceWriter *writer = importer->writer;
    importer->writer = NULL;
    ARRAY_EACH(notice, notices)
        trace_writer_notice(writer, "%s", *notice);
    trace_writer_describe(writer,
                          &(TraceOrigin){options->command ? options->command : options->name});
    return trace_writer_finish(writer, error);
}

static bool import_source(Source *source, const ImportOptions *options, ImportResult *result,
                          Error *error)
{
    Importer importer;
    importer_open(&importer, source, options, result);
    const ImportFormat *format = choose_format(options->kind, source->unread);
    if (format)
        format->read(&importer);
    const Error *failure = source->failure.kind ? &source->failure : &importer.failure;
    bool ok = false;
    if (failure->kind && error)
        *error = *failure;
    else if (!failure->kind)
        ok = !format            ? refuse_unknown(&importer, error)
             : !importer.writer ? refuse_empty(&importer, format, error)
                                : finish_trace(&importer, error);
    importer_close(&importer);
    return ok;
}

static bool import_opened(FILE *stream, const char *path, const ImportOptions *options,
                          const Progress *progress, ImportResult *result, Error *error)
{
    ImportOptions named = *options;
    if (!named.name)
        named.name = stream != stdin ? path : "the input";
    Source source;
    source_open(&source, stream, progress);
    bool ok = perf_data_has_opening(source.unread)
                  ? perf_data_import(&source, path, &named, import_source, result, error)
                  : import_source(&source, &named, result, error);
    source_close(&source);
    return ok;
}

bool import_file(const char *path, const ImportOptions *options, const Progress *progress,
                 ImportResult *result, Error *error)
{
    *result = (ImportResult){0};
    bool is_stdin = string_equal(path, "-");
    if (!is_stdin && path_is_folder(path)) {
        error_set(error, ERROR_BAD_INPUT, "%s is a folder", path);
        return error_hint(error, "name a file; `callsight analyze` reads a trace folder");
    }
    FILE *stream = is_stdin ? stdin : fopen(path, "re");
    if (!stream) {
        error_from_errno(error, "cannot read %s", path);
        return error_hint(error, "check the path");
    }
    bool ok = import_opened(stream, path, options, progress, result, error);
    if (!is_stdin)
        fclose(stream);
    return ok;
}

void import_result_free(ImportResult *result)
{
    free(result->summary);
    string_list_free(&result->notices);
    *result = (ImportResult){0};
}
