/* Folded stacks: one line a call path, `a;b;c WEIGHT`. The file does not say what a weight is.
 * A differential file has two, before and after, and flamegraph.pl draws the second. */
#include "engine/base/units.h"
#include "engine/import/painter.h"

enum {
    /* No timed call is this short, while most sampled profiles have many rare stacks. */
    FEW_SAMPLES = 5,
    ONE_LINE_IN = 10
};

typedef struct {
    const char *name;
    int ns_digits;
} WeightUnit;

static const WeightUnit units[] = {{"samples", 0}, {"ns", 0}, {"us", 3}, {"ms", 6}};
static const WeightUnit *const in_samples = &units[0], *const in_ns = &units[1];

static bool split_line(Span line, const WeightUnit *unit, Span *path, uint64_t *weight)
{
    Span last = span_take_last_word(&line);
    *path = span_trim(line);
    return !span_is_empty(*path) && span_to_scaled(last, unit->ns_digits, weight);
}

static bool has_line(Span line)
{
    Span path;
    uint64_t weight;
    return split_line(line, in_ns, &path, &weight) && !memchr(line.at, 0, span_length(line));
}

/* A name may end in a number too, but hardly every name. The last line may be cut off. */
static bool has_two_columns(Span opening)
{
    size_t with_two = 0, with_one = 0;
    while (!span_is_empty(opening)) {
        Span line = span_take_line(&opening), path;
        uint64_t weight;
        if (span_starts_with(line, "#") || !split_line(line, in_ns, &path, &weight))
            continue;
        if (has_line(path))
            with_two++;
        else
            with_one += line.end != opening.end;
    }
    return with_two && with_two >= with_one * ONE_LINE_IN;
}

static const WeightUnit *guess_unit(Span opening)
{
    if (span_find(opening, "[untraced]"))
        return in_ns; /* a branch trace does time calls of a nanosecond */
    size_t weighty = 0, light = 0;
    while (!span_is_empty(opening)) {
        Span line = span_take_line(&opening), path;
        uint64_t weight;
        if (split_line(line, in_ns, &path, &weight) && weight) {
            weighty++;
            light += weight <= FEW_SAMPLES;
        }
    }
    return light && light * ONE_LINE_IN >= weighty ? in_samples : in_ns;
}

static const WeightUnit *choose_unit(Importer *importer)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (string_equal(importer->options->unit, units[i].name))
            return &units[i];
    const WeightUnit *unit = guess_unit(importer->source->unread);
    importer_notice(importer, "the weights were taken to be %s; if not, import with --unit %s",
                    unit == in_samples ? "samples" : "nanoseconds",
                    unit == in_samples ? "ns, us or ms" : "samples, us or ms");
    return unit;
}

static bool read_path(Importer *importer, Span path, ImportedStack *stack)
{
    stack->count = 0;
    while (!span_is_empty(path) && stack->count < IMPORT_MAX_DEPTH) {
        const char *separator = memchr(path.at, ';', span_length(path));
        uint32_t name = importer_name(importer, (Span){path.at, separator ? separator : path.end});
        ARRAY_PUSH(stack, importer_function(importer, name, NO_NAME, false));
        path.at = separator ? separator + 1 : path.end;
    }
    return span_is_empty(path);
}

static bool begin_painting(Painter *painter, const WeightUnit *unit)
{
    Importer *importer = painter->importer;
    if (!importer_open_trace(importer, unit == in_samples ? MODE_SAMPLED : MODE_STACKS))
        return false;
    painter->track = trace_writer_thread(importer->writer, 1, 1, "all threads");
    if (unit == in_samples)
        importer_notice(importer, "folded stacks have no times: a sample is drawn as 1 ms, in the "
                                  "order of the file");
    return true;
}

static void read_folded(Importer *importer)
{
    const WeightUnit *unit = choose_unit(importer);
    uint64_t ns_each = unit == in_samples ? NOMINAL_SAMPLE_NS : 1, total = 0, weight, before;
    bool is_differential = has_two_columns(importer->source->unread);
    if (is_differential)
        importer_notice(importer, "the lines have two weights, as in a differential flame graph; "
                                  "the second is shown");
    Painter painter = {importer};
    ImportedStack stack = {0};
    for (Span line, path; importer_next_line(importer, &line);) {
        if (span_is_empty(span_trim(line)))
            continue;
        if (!split_line(line, unit, &path, &weight) || weight > MAX_IMPORTED_NS / ns_each - total ||
            (is_differential && !split_line(path, unit, &path, &before)) ||
            !read_path(importer, path, &stack)) {
            importer_bad_line(importer, importer->source->line_number, line);
            continue;
        }
        if (!importer->events++ && !begin_painting(&painter, unit))
            break;
        painter_draw(&painter, &stack, weight * ns_each, unit == in_samples ? weight : 0);
        total += weight;
    }
    painter_lift(&painter);
    ARRAY_FREE(&stack);
    importer->result->summary = string_format(
        "folded stacks: %s, %s", counted(importer->events, "line").text,
        unit == in_samples ? counted(total, "sample").text : format_duration(total).text);
}

const ImportFormat import_folded = {
    .name = "folded",
    .hint = "a line of folded stacks reads `main;parse;read 120`",
    .has_line = has_line,
    .read = read_folded,
};
