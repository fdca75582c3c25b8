#include "engine/import/perf_text.h"

enum {
    NS_DIGITS = 9,
    MAX_HEADING_WORDS = 12 /* a thread's name has 15 characters */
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

/* From the right, since the command may hold spaces and digits. */
static bool parse_thread(Span text, PerfHeading *heading)
{
    Span rest = text, word = span_take_last_word(&rest);
    if (span_length(word) > 2 && *word.at == '[' && is_digit(word.at[1])) {
        text = rest;
        word = span_take_last_word(&rest);
    }
    bool has_ids = parse_ids(word, heading);
    heading->command = span_trim(has_ids ? rest : text);
    return has_ids;
}

static void parse_after_time(Span text, PerfHeading *heading)
{
    Span rest = text, word = span_take_word(&rest);
    uint64_t period = 0;
    if (parse_whole(word, &period))
        word = span_take_word(&rest);
    if (is_label(word))
        heading->event = without_colon(word);
    if (is_label(word) || span_is_empty(word)) {
        heading->period = period;
        text = rest;
    }
    heading->rest = span_trim(text);
}

/* The last number before the event is its period, unless it is the only one. */
static bool parse_without_time(Span line, PerfHeading *heading)
{
    Span rest = line;
    for (int i = 0; i < MAX_HEADING_WORDS; i++) {
        Span word = span_take_word(&rest), before = {line.at, word.at}, shorter = before;
        uint64_t period;
        if (!is_label(word))
            continue;
        if (parse_whole(span_take_last_word(&shorter), &period) && parse_thread(shorter, heading))
            heading->period = period;
        else if (!parse_thread(before, heading))
            continue;
        heading->event = without_colon(word);
        heading->rest = span_trim(rest);
        return true;
    }
    return false;
}

bool perf_parse_heading(Span line, PerfHeading *heading)
{
    *heading = (PerfHeading){0};
    Span rest = line;
    for (int i = 0; i < MAX_HEADING_WORDS && !span_is_empty(rest); i++) {
        Span word = span_take_word(&rest);
        if (parse_time(word, &heading->time_ns)) {
            parse_thread((Span){line.at, word.at}, heading);
            parse_after_time(rest, heading);
            return true;
        }
    }
    return parse_without_time(line, heading);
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

uint32_t perf_thread(Importer *importer, const PerfHeading *heading)
{
    uint32_t thread = importer_thread(importer, heading->pid, heading->tid);
    if (!span_is_empty(heading->command))
        importer->threads.items[thread].name = importer_name(importer, heading->command);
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
