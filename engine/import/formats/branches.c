/* A branch trace as `perf script` prints it: "HEADING FLAGS PLACE => PLACE", and the errors of its
 * decoder. */
#include "engine/base/utf8.h"
#include "engine/import/branch_stacks.h"
#include "engine/import/perf_text.h"

#include <inttypes.h>

enum {
    MAX_FLAG_WORDS = 5,
    SHOWN_OF_ERROR = 80
};

typedef struct {
    Importer *importer;
    BranchStacks stacks;
    uint64_t errors, first_error_line;
    Text first_error;
} Branches;

static const struct {
    const char *word;
    BranchKind kind;
} flags[] = {
    {"jcc", BRANCH_JUMP},
    {"jmp", BRANCH_JUMP},
    {"call", BRANCH_CALL},
    {"return", BRANCH_RETURN},
    {"strt", BRANCH_TRACE_START},
    {"end", BRANCH_TRACE_END},
    {"syscall", BRANCH_INTERRUPT},
    {"int", BRANCH_INTERRUPT},
    {"async", BRANCH_INTERRUPT},
    {"vmentry", BRANCH_INTERRUPT},
    {"sysret", BRANCH_INTERRUPT_RETURN},
    {"iret", BRANCH_INTERRUPT_RETURN},
    {"vmexit", BRANCH_INTERRUPT_RETURN},
    {"abrt", BRANCH_JUMP},
};

static bool is_decoder_error(Span line)
{
    return span_starts_with(span_trim(line), "instruction trace error");
}

static bool has_line(Span line)
{
    PerfHeading heading;
    return is_decoder_error(line) ||
           (perf_parse_heading(line, PERF_NO_LAYOUT, &heading) && span_find(heading.rest, " => ") &&
            (span_is_empty(heading.event) || span_starts_with(heading.event, "branches")));
}

/* Takes the words before the first address. The first known one decides: "tr end  syscall". */
static bool take_kind(Span *rest, BranchKind *kind)
{
    bool is_known = false;
    for (int words = 0; words <= MAX_FLAG_WORDS; words++) {
        Span after = *rest, word = span_take_word(&after);
        uint64_t address;
        if (span_to_hex(word, &address))
            return is_known;
        for (size_t i = 0; !is_known && i < COUNT_OF(flags); i++) {
            is_known = span_is(word, flags[i].word);
            *kind = flags[i].kind;
        }
        *rest = after;
    }
    return false;
}

/* The compiler moves unlikely code to a symbol of its own, which is still the same call. */
static BranchEnd end_at(Importer *importer, PerfPlace place)
{
    const char *cold = span_find(place.symbol, ".cold");
    if (cold)
        place.symbol.end = cold;
    return (BranchEnd){.address = place.address,
                       .function = perf_function(importer, &place),
                       .is_start = place.has_offset && !place.offset && !cold,
                       .is_inside = place.offset || cold,
                       .is_in_kernel = place.address >> 63};
}

static bool read_branch(Branches *branches, const PerfHeading *heading)
{
    Importer *importer = branches->importer;
    TakenBranch branch = {.time_ns = heading->time_ns};
    Span rest = heading->rest;
    PerfPlace from, to;
    const char *arrow = take_kind(&rest, &branch.kind) ? span_find(rest, " => ") : NULL;
    if (!arrow || !perf_parse_place((Span){rest.at, arrow}, &from) ||
        !perf_parse_place(perf_without_extras((Span){arrow + strlen(" =>"), rest.end}), &to))
        return false;
    /* Older versions of perf show a break in the trace only by a missing address. */
    if (!from.address)
        branch.kind = BRANCH_TRACE_START;
    else if (!to.address)
        branch.kind = BRANCH_TRACE_END;
    branch.thread = perf_thread(importer, heading);
    if (branch.kind != BRANCH_TRACE_START)
        branch.from = end_at(importer, from);
    if (branch.kind != BRANCH_TRACE_END)
        branch.to = end_at(importer, to);
    branch_stacks_take(&branches->stacks, &branch);
    importer->events++;
    return true;
}

/* "instruction trace error type 1 time T cpu C pid P tid T ip A code 7: Overflow packet" */
static void read_error(Branches *branches, Span line)
{
    uint64_t time_ns = 0, pid = 0, tid = 0;
    for (Span word; !span_is_empty(word = span_take_word(&line)) && word.end[-1] != ':';) {
        if (span_is(word, "time"))
            span_to_scaled(span_take_word(&line), 9, &time_ns);
        else if (span_is(word, "pid"))
            span_to_scaled(span_take_word(&line), 0, &pid);
        else if (span_is(word, "tid"))
            span_to_scaled(span_take_word(&line), 0, &tid);
    }
    Importer *importer = branches->importer;
    if (!branches->errors++) {
        line = span_trim(line);
        branches->first_error_line = importer->source->line_number;
        text_add_printable(&branches->first_error, line.at,
                           MIN(span_length(line), (size_t)SHOWN_OF_ERROR));
    }
    uint32_t thread = id_map_get(&importer->threads_by_ids, id_pair((uint32_t)pid, (uint32_t)tid));
    if (thread == NO_ID) /* the branches may have been printed without the pid */
        thread = id_map_get(&importer->threads_by_ids, id_pair(0, (uint32_t)tid));
    if (thread != NO_ID)
        branch_stacks_take(&branches->stacks, &(TakenBranch){BRANCH_ERROR, thread, time_ns});
}

/* perf also prints changes of clock speed and the like. */
static bool is_other_event(const PerfHeading *heading)
{
    return (!span_is_empty(heading->event) && !span_starts_with(heading->event, "branches")) ||
           span_starts_with(heading->rest, "PERF_RECORD_");
}

static void read_line(Branches *branches, Span line)
{
    PerfHeading heading;
    if (is_decoder_error(line))
        read_error(branches, line);
    else if (!perf_parse_heading(line, PERF_NO_LAYOUT, &heading) ||
             (!is_other_event(&heading) && !read_branch(branches, &heading)))
        importer_bad_line(branches->importer, branches->importer->source->line_number, line);
}

static void read_branches(Importer *importer)
{
    Branches branches = {importer, {importer}};
    for (Span line; importer_next_line(importer, &line);)
        if (!span_is_empty(span_trim(line)))
            read_line(&branches, line);
    branch_stacks_finish(&branches.stacks);
    if (branches.errors)
        importer_notice(importer,
                        "%s left calls out, shown as [untraced]; the first is on line %" PRIu64
                        ": %s",
                        counted(branches.errors, "decoder error").text, branches.first_error_line,
                        text_string(&branches.first_error));
    text_free(&branches.first_error);
    importer->result->summary =
        string_format("a branch trace: %s, %s, %s", counted(branches.stacks.calls, "call").text,
                      counted(branches.stacks.tail_calls, "tail call").text,
                      counted(branches.stacks.gaps, "gap").text);
}

const ImportFormat import_branches = {
    .name = "branches",
    .hint = "print it with `perf script --ns --itrace=be -F " PERF_BRANCH_FIELDS "`",
    .has_line = has_line,
    .read = read_branches,
};
