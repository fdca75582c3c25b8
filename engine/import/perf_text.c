#include "engine/import/perf_text.h"

#include "engine/base/units.h"

enum {
    NS_DIGITS = 9,
    MAX_COMMAND = 15, /* the kernel's limit */
    MAX_COMMAND_WORDS = 12,
    /* perf pads numbers to these widths, which tells them apart where a neighbour is absent. */
    MIN_TID_WIDTH = 5,
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 16,
    MAX_CPUS = 1 << 16,
    LAYOUT_COUNT = 32,
    ABOVE_ANY_FIT = 100
};

static bool parse_whole(Span word, uint64_t *number)
{
    for (const char *at = word.at; at < word.end; at++)
        if (!is_digit(*at))
            return false;
    return span_to_scaled(word, 0, number);
}

static bool parse_id(Span word, uint32_t *id)
{
    uint64_t number = 0;
    bool ok = span_is(word, "-1") || (parse_whole(word, &number) && number <= UINT32_MAX);
    *id = (uint32_t)number;
    return ok;
}

static bool parse_ids(Span word, PerfHeading *heading)
{
    const char *slash = memchr(word.at, '/', span_length(word));
    uint32_t pid, tid;
    if (!parse_id((Span){word.at, slash ? slash : word.end}, &pid) ||
        !parse_id((Span){slash ? slash + 1 : word.at, word.end}, &tid))
        return false;
    heading->pid = slash ? pid : 0;
    heading->tid = tid;
    return true;
}

static bool is_label(Span word)
{
    return span_length(word) > 1 && word.end[-1] == ':';
}

static Span without_colon(Span label)
{
    return (Span){label.at, label.end - 1};
}

static bool parse_time(Span word, uint64_t *ns)
{
    return is_label(word) && memchr(word.at, '.', span_length(word)) &&
           span_to_scaled(without_colon(word), NS_DIGITS, ns);
}

static bool parse_cpu(Span word, uint32_t *cpu)
{
    if (span_length(word) < 3 || *word.at != '[' || word.end[-1] != ']')
        return false;
    return span_is(word, "[-01]") ||
           (parse_id((Span){word.at + 1, word.end - 1}, cpu) && *cpu < MAX_CPUS);
}

static bool is_made_of(Span word, const char *characters)
{
    for (const char *at = word.at; at < word.end; at++)
        if (!strchr(characters, *at))
            return false;
    return !span_is_empty(word);
}

/* The words of a line, one at a time. */
typedef struct {
    Span word, rest;
    size_t width; /* with its padding, but for the space that ends the field before */
} Fields;

static void next_field(Fields *fields)
{
    const char *start = fields->rest.at;
    fields->word = span_take_word(&fields->rest);
    fields->width = subtract_or_zero((size_t)(fields->word.end - start), 1);
}

static bool is_at_address(const Fields *fields)
{
    uint64_t address;
    return fields->width >= ADDRESS_WIDTH && span_to_hex(fields->word, &address);
}

/* The fields that say nothing to us: the processor's mode, the date and the time of day. */
static void skip_misc_fields(Fields *fields)
{
    if (is_made_of(fields->word, "KUHGgMESp"))
        next_field(fields);
    for (const char *separator = "-:"; *separator; separator++)
        if (is_made_of(fields->word, "0123456789-:.") && !is_label(fields->word) &&
            memchr(fields->word.at + 1, *separator, span_length(fields->word) - 1))
            next_field(fields);
}

/* A number before the event, or at the end, or before a padded address. */
static bool parse_period(const Fields *fields, uint64_t *period)
{
    Fields after = *fields;
    next_field(&after);
    uint64_t number;
    bool is_last = span_is_empty(after.word) && !is_at_address(fields);
    if (!parse_whole(fields->word, &number) ||
        !(is_last || is_label(after.word) || (is_at_address(&after) && !is_at_address(fields))))
        return false;
    *period = number;
    return true;
}

static bool has_time_or_event(const PerfHeading *heading)
{
    return heading->has_time ||
           (!span_is_empty(heading->event) && (heading->has_ids || heading->period));
}

/* Reads what follows the command. The result says how well that fits: two for each field, three
 * for a number that is padded as its field is, and -1 if it is no heading. */
static int parse_fields(Span text, PerfHeading *heading)
{
    Fields fields = {.rest = text};
    next_field(&fields);
    int fit = 0;
    bool is_pair = memchr(fields.word.at, '/', span_length(fields.word));
    if ((is_pair || fields.width < PERIOD_WIDTH - 1) && parse_ids(fields.word, heading)) {
        heading->has_ids = true;
        fit += 2 + (is_pair || fields.width >= MIN_TID_WIDTH);
        next_field(&fields);
    }
    if (parse_cpu(fields.word, &heading->cpu)) {
        heading->has_cpu = true;
        fit += 2;
        next_field(&fields);
    }
    if (fit)
        skip_misc_fields(&fields);
    if (parse_time(fields.word, &heading->time_ns)) {
        heading->has_time = true;
        fit += 3;
        next_field(&fields);
    }
    if (parse_period(&fields, &heading->period)) {
        bool is_padded = fields.width >= PERIOD_WIDTH - 1;
        fit += is_padded ? 3 : heading->has_time;
        next_field(&fields);
    }
    if (is_label(fields.word) && !is_digit(*fields.word.at)) {
        heading->event = without_colon(fields.word);
        fit += 2;
        next_field(&fields);
    }
    heading->rest = span_trim((Span){fields.word.at, text.end});
    if (span_is_empty(heading->rest) || is_at_address(&fields))
        return fit + 2;
    return has_time_or_event(heading) ? fit : -1;
}

static PerfLayout layout_of(const PerfHeading *heading)
{
    return (PerfLayout)(heading->has_ids | heading->has_cpu << 1 | heading->has_time << 2 |
                        (heading->period > 0) << 3 | !span_is_empty(heading->event) << 4);
}

/* The ways to read a line: each takes one more word for the thread's name. */
typedef struct {
    Span line, rest;
    int words, found;
    PerfHeading heading;
    int fit;
} Readings;

static bool next_reading(Readings *readings)
{
    while (readings->words++ <= MAX_COMMAND_WORDS) {
        PerfHeading *heading = &readings->heading;
        *heading =
            (PerfHeading){.command = span_trim((Span){readings->line.at, readings->rest.at})};
        bool is_too_long = span_length(heading->command) > MAX_COMMAND;
        if (is_too_long && readings->found)
            break;
        readings->fit = parse_fields(readings->rest, heading);
        if (span_is_empty(span_take_word(&readings->rest)))
            readings->words = MAX_COMMAND_WORDS + 1;
        if (readings->fit >= 0 && (!is_too_long || has_time_or_event(heading))) {
            readings->found++;
            return true;
        }
    }
    return false;
}

bool perf_parse_any_heading(Span line, PerfLayout usual, PerfHeading *heading)
{
    int best = -1;
    for (Readings readings = {line, line}; next_reading(&readings);) {
        int fit = readings.fit + (layout_of(&readings.heading) == usual ? ABOVE_ANY_FIT : 0);
        if (fit > best) {
            best = fit;
            *heading = readings.heading;
        }
    }
    return best >= 0;
}

bool perf_parse_heading(Span line, PerfLayout usual, PerfHeading *heading)
{
    return memchr(line.at, ':', span_length(line)) &&
           perf_parse_any_heading(line, usual, heading) && has_time_or_event(heading);
}

/* "FROM/TO/P/-/-/CYCLES": whether it was predicted, in a transaction, and aborted. */
static bool is_branch_record(Span word)
{
    for (const char *at = word.at; (at = memchr(at, '/', (size_t)(word.end - at))); at++)
        if (at > word.at && word.end - at > 4 && strchr("MPN-", at[-1]) && strchr("X-", at[1]) &&
            at[2] == '/' && strchr("A-", at[3]) && at[4] == '/')
            return true;
    return false;
}

/* The first branch may begin with a name of several words. */
static Span up_to_module(Span text)
{
    const char *module = span_find(text, " (/");
    module = module ? module : span_find(text, " ([");
    const char *end = module ? span_find((Span){module, text.end}, ") ") : NULL;
    return (Span){text.at, end && span_trim(text).end[-1] != ')' ? end + 1 : text.end};
}

static bool is_page_size(Span word)
{
    uint64_t number;
    return span_is(word, "N/A") || (span_length(word) > 1 && strchr("BKMG", word.end[-1]) &&
                                    parse_whole((Span){word.at, word.end - 1}, &number));
}

/* A physical address has no space before its padding, and so is narrower than any other. */
static Span without_last_extras(Span line)
{
    for (;;) {
        Span rest = line, word = span_take_last_word(&rest);
        const char *end = span_is_empty(span_trim(rest)) ? line.at : span_trim(rest).end;
        uint64_t address;
        bool is_physical = word.end - end == ADDRESS_WIDTH && span_to_hex(word, &address);
        if (word.at == line.at || !(is_physical || is_page_size(word)))
            return line;
        line.end = end;
    }
}

Span perf_without_extras(Span line)
{
    for (Span rest = line, word; !span_is_empty(word = span_take_word(&rest));) {
        Span before = {line.at, word.at};
        if (word.at == line.at)
            continue;
        if (is_branch_record(word))
            return up_to_module(before);
        bool is_disassembly = word.at - line.at > 1 && word.at[-1] == '\t' && word.at[-2] == '\t';
        if (is_disassembly || span_is(word, "insn:") || span_is(word, "ilen:") ||
            span_is(word, "IPC:") || span_is(word, "ABI:1") || span_is(word, "ABI:2"))
            return before;
    }
    return without_last_extras(line);
}

/* It stands between a gap and a frame, or has its own place after other fields. */
static bool is_surely_heading(Span line, bool follows_gap, Span following)
{
    if (span_starts_with(line, "\t") || span_is_empty(span_trim(line)))
        return false;
    if (span_starts_with(following, "\t"))
        return follows_gap;
    Span place = perf_last_place(line);
    return !span_is_empty(place) && place.at != span_trim(line).at;
}

PerfLayout perf_usual_layout(Span opening)
{
    struct {
        size_t lines, fit;
    } votes[LAYOUT_COUNT] = {0};
    for (bool follows_gap = true; !span_is_empty(opening);) {
        Span line = perf_without_extras(span_take_line(&opening));
        bool is_heading = is_surely_heading(line, follows_gap, opening);
        follows_gap = span_is_empty(span_trim(line)) || *line.at == '#';
        uint32_t seen = 0;
        for (Readings readings = {line, line}; is_heading && next_reading(&readings);) {
            PerfLayout layout = layout_of(&readings.heading);
            if (seen >> layout & 1)
                continue;
            seen |= UINT32_C(1) << layout;
            votes[layout].lines++;
            votes[layout].fit += (size_t)readings.fit;
        }
    }
    PerfLayout best = 0;
    for (PerfLayout layout = 1; layout < LAYOUT_COUNT; layout++)
        if (votes[layout].lines != votes[best].lines ? votes[layout].lines > votes[best].lines
                                                     : votes[layout].fit > votes[best].fit)
            best = layout;
    return votes[best].lines ? best : PERF_NO_LAYOUT;
}

Span perf_last_place(Span line)
{
    Span place = {line.end, line.end};
    Fields fields = {.rest = line};
    for (next_field(&fields); !span_is_empty(fields.word); next_field(&fields))
        if (is_at_address(&fields))
            place.at = fields.word.at;
    return place;
}

/* A module may hold brackets too: "(/usr/bin/a (deleted))". */
static void take_module(Span *rest, PerfPlace *place)
{
    if (span_is_empty(*rest) || rest->end[-1] != ')')
        return;
    size_t depth = 0;
    for (const char *at = rest->end; at-- > rest->at;) {
        depth += *at == ')';
        if (*at != '(' || --depth > 0)
            continue;
        if (at == rest->at || at[-1] == ' ') {
            place->module = (Span){at + 1, rest->end - 1};
            *rest = span_trim((Span){rest->at, at});
        }
        return;
    }
}

bool perf_parse_place(Span text, PerfPlace *place)
{
    *place = (PerfPlace){0};
    if (!span_to_hex(span_take_word(&text), &place->address))
        return false;
    text = span_trim(text);
    take_module(&text, place);
    const char *plus = memrchr(text.at, '+', span_length(text));
    place->has_offset = plus && span_starts_with((Span){plus, text.end}, "+0x") &&
                        span_to_hex((Span){plus + strlen("+0x"), text.end}, &place->offset);
    place->symbol = (Span){text.at, place->has_offset ? plus : text.end};
    return true;
}

/* Every processor has an idle thread, and all have the tid 0. */
static uint32_t idle_thread(Importer *importer, uint32_t cpu)
{
    uint32_t thread = importer_thread(importer, 0, FIRST_MADE_UP_TID + cpu);
    char name[32];
    snprintf(name, sizeof name, "swapper/%u", cpu);
    importer->threads.items[thread].name = importer_name(importer, span_of(name));
    return thread;
}

uint32_t perf_thread(Importer *importer, const PerfHeading *heading)
{
    if (heading->has_cpu && !heading->tid && span_is(heading->command, "swapper"))
        return idle_thread(importer, heading->cpu);
    uint32_t name = importer_name(importer, heading->command);
    uint32_t tid = heading->has_ids || !name ? heading->tid : FIRST_MADE_UP_TID + MAX_CPUS + name;
    uint32_t thread = importer_thread(importer, heading->pid, tid);
    if (name)
        importer->threads.items[thread].name = name;
    return thread;
}

static bool is_unknown(Span name)
{
    return span_is_empty(name) || span_is(name, "[unknown]");
}

static uint32_t name_for_module(Importer *importer, Span module)
{
    if (is_unknown(module))
        return importer_name(importer, span_of("[unknown]"));
    if (*module.at == '[')
        return importer_name(importer, module);
    const char *slash = memrchr(module.at, '/', span_length(module));
    Span base = {slash ? slash + 1 : module.at, module.end};
    char name[256];
    snprintf(name, sizeof name, "[%.*s]", (int)MIN(span_length(base), sizeof name - 3), base.at);
    return importer_name(importer, span_of(name));
}

uint32_t perf_function(Importer *importer, const PerfPlace *place)
{
    uint32_t name = is_unknown(place->symbol) ? name_for_module(importer, place->module)
                                              : importer_name(importer, place->symbol);
    uint32_t module = is_unknown(place->module) ? NO_NAME : importer_name(importer, place->module);
    return importer_function(importer, name, module, false);
}
