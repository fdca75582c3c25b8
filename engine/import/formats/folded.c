/* Folded stacks: one line a call path, `a;b;c WEIGHT`. The file does not say what a weight is.
 * A differential file has two, before and after, and flamegraph.pl draws the second. */
#include "engine/base/hash.h"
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

static Span take_frame(Span *path)
{
    const char *separator = memchr(path->at, ';', span_length(*path));
    Span frame = {path->at, separator ? separator : path->end};
    path->at = separator ? separator + 1 : path->end;
    return frame;
}

/* Notes the stacks that lead to it in `callers`, unless that is NULL. */
static uint64_t hash_path(Span path, IdMap *callers)
{
    uint64_t hash = HASH_SEED;
    for (size_t depth = 0; !span_is_empty(path) && depth < IMPORT_MAX_DEPTH; depth++) {
        if (callers && depth)
            id_map_put(callers, hash, 0);
        Span frame = take_frame(&path);
        hash = hash_bytes(hash, frame.at, span_length(frame));
    }
    return hash;
}

/* The next line without its last number. One that is not ended may have lost that number. */
static bool take_path(Span *opening, Span *path, bool *is_ended)
{
    while (!span_is_empty(*opening)) {
        Span line = span_take_line(opening);
        uint64_t weight;
        *is_ended = line.end != opening->end;
        if (!span_starts_with(line, "#") && split_line(line, in_ns, path, &weight))
            return true;
    }
    return false;
}

/* "main;step 1 400" has two weights, or a name that ends in a number. Other lines tell which, if
 * they go on from "main;step" or from "main;step 1". Otherwise most lines decide, unless a file of
 * both kinds of line would then list a stack twice. */
static bool has_two_columns(Span opening)
{
    IdMap callers = {0}, stems = {0};
    Span path, stem;
    bool is_ended;
    for (Span rest = opening; take_path(&rest, &path, &is_ended);)
        hash_path(path, &callers);
    size_t with_two = 0, with_one = 0, as_weight = 0, as_name = 0;
    for (uint64_t weight; take_path(&opening, &path, &is_ended);) {
        if (!split_line(path, in_ns, &stem, &weight)) {
            with_one += is_ended;
            continue;
        }
        with_two++;
        uint64_t hash = hash_path(stem, NULL);
        id_map_put(&stems, hash, 0);
        if (id_map_get(&callers, hash_path(path, NULL)) != NO_ID)
            as_name++;
        else if (id_map_get(&callers, hash) != NO_ID)
            as_weight++;
    }
    bool repeats_stacks = with_one && stems.count < with_two;
    id_map_free(&callers);
    id_map_free(&stems);
    if (as_weight != as_name)
        return as_weight > as_name;
    return with_two && with_two >= with_one && !repeats_stacks;
}

/* A line with one weight counts as it does for flamegraph.pl, unless the file breaks off in it. */
static bool drop_first_weight(const Source *source, Span line, Span *path)
{
    Span stem;
    uint64_t weight;
    if (!split_line(*path, in_ns, &stem, &weight))
        return line.end != source->unread.at;
    *path = stem;
    return true;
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
        uint32_t name = importer_name(importer, take_frame(&path));
        ARRAY_PUSH(stack, importer_function(importer, name, NO_NAME, false));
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
    uint64_t ns_each = unit == in_samples ? NOMINAL_SAMPLE_NS : 1, total = 0, weight;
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
            (is_differential && !drop_first_weight(importer->source, line, &path)) ||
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
