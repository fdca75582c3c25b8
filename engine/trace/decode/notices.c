#include "engine/trace/decode/notices.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/units.h"
#include "engine/trace/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static Notice *find_or_add(NoticeList *list, const Notice *notice, bool *is_new)
{
    uint64_t identity = hash_string(hash_number(id_pair(notice->code, notice->subject)),
                                    notice->text ? notice->text : "");
    uint32_t index = id_map_get(&list->by_identity, identity);
    *is_new = index == NO_ID;
    if (*is_new) {
        index = (uint32_t)list->notices.count;
        id_map_put(&list->by_identity, identity, index);
        ARRAY_PUSH(&list->notices, *notice);
    }
    return &list->notices.items[index];
}

bool notice_list_put(NoticeList *list, const Notice *notice)
{
    bool is_new;
    Notice *kept = find_or_add(list, notice, &is_new);
    bool differs = kept->value != notice->value;
    kept->value = notice->value;
    return is_new || differs;
}

void notice_list_add_up(NoticeList *list, const Notice *notice)
{
    bool is_new;
    Notice *kept = find_or_add(list, notice, &is_new);
    if (!is_new)
        kept->value += notice->value;
}

const Notice *notice_list_find(const NoticeList *list, uint32_t code)
{
    ARRAY_EACH(notice, &list->notices)
        if (notice->code == code)
            return notice;
    return NULL;
}

void notice_list_free(NoticeList *list)
{
    ARRAY_FREE(&list->notices);
    id_map_free(&list->by_identity);
}

bool notice_cuts_trace(const Notice *notice)
{
    switch (notice->code) {
    case TRACE_NOTICE_BUDGET:
    case TRACE_NOTICE_LOW_SPACE:
    case TRACE_NOTICE_WRITE_FAILED:
    case TRACE_NOTICE_MAX_EVENTS:
    case TRACE_NOTICE_WRAPPED:
    case TRACE_NOTICE_CLOCK_FORBIDDEN:
    case TRACE_NOTICE_LOST_CHILD:
    case TRACE_NOTICE_ESCAPED:
    case NOTICE_DROPPED:
    case NOTICE_GAP:
    case NOTICE_SUMMARY_TRUNCATED:
    case NOTICE_TOO_MANY_THREADS:
        return true;
    default:
        return false;
    }
}

/* " of 512 MB", or nothing where the size is unknown. */
static Figure of_size(uint64_t bytes)
{
    Figure figure = {0};
    if (bytes)
        snprintf(figure.text, sizeof figure.text, " of %s", format_bytes(bytes).text);
    return figure;
}

static const char *errno_text(uint64_t code)
{
    return code && code < 4096 ? strerror((int)code) : "unknown error";
}

static const char *advice_on_failure(uint64_t code)
{
    switch (code) {
    case EFBIG:
        return "raise `ulimit -f`, or record elsewhere with --dir";
    case ENOMEM:
        return "raise `ulimit -v` or `-d`, of which callsight takes at most an eighth";
    case EACCES:
    case EPERM:
    case ENOENT:
    case ESTALE:
    case EMFILE:
        return "check the trace folder; a program that gives up its right to files is recorded "
               "whole by `callsight run`";
    default:
        return "check the trace folder, or record elsewhere with --dir";
    }
}

static char *describe_bound(const Notice *notice)
{
    uint64_t value = notice->value;
    switch (notice->code) {
    case TRACE_NOTICE_BUDGET:
        return string_format("the capture stopped at its disk budget%s (TRACE_MAX_MB), so later "
                             "calls are missing; raise --max-mb (0 is unlimited)",
                             of_size(value).text);
    case TRACE_NOTICE_TIMELINE_ENDED: /* the reader has made its value the time */
        return string_format("the timeline and its single calls end at %s, %s; totals and paths "
                             "go on from there",
                             format_duration(value).text,
                             notice->subject ? "at the disk budget (--max-mb)"
                                             : "where the program's room for events ran out");
    case TRACE_NOTICE_LOW_SPACE:
        return string_format("the capture stopped when free disk space fell below its floor%s "
                             "(TRACE_MIN_FREE_MB), so later calls are missing; free some space, or "
                             "record elsewhere with --dir",
                             of_size(value).text);
    case TRACE_NOTICE_WRITE_FAILED:
        return string_format("the capture stopped when %s (%s), so later calls are missing; %s",
                             value == ENOMEM ? "its memory ran out" : "a write failed",
                             errno_text(value), advice_on_failure(value));
    case TRACE_NOTICE_CLOCK_FORBIDDEN:
        return string_format("the capture stopped when the program %s, which forbids reading the "
                             "clock, so later calls are missing",
                             value ? "used PR_SET_TSC" : "entered seccomp's strict mode");
    case TRACE_NOTICE_MEMORY_LIMIT:
        return string_format("the program had a limit%s on its memory, and callsight took a part "
                             "of that; if it fails only under callsight, raise `ulimit -v` or `-d`",
                             of_size(value).text);
    case TRACE_NOTICE_MAX_EVENTS:
        return string_format("the capture stopped at its event cap (TRACE_MAX=%" PRIu64 "), so "
                             "later calls are missing; raise --max-events (0 is unlimited)",
                             value);
    case TRACE_NOTICE_WRAPPED:
        if (!value)
            return string_copy("the capture wrapped (TRACE_FULL=wrap): its oldest events were "
                               "lost; raise --max-mb to keep more");
        return string_format("the capture wrapped (TRACE_FULL=wrap): at least %" PRIu64 " of its "
                             "oldest events were lost; raise --max-mb to keep more",
                             value);
    case TRACE_NOTICE_TREE_FULL:
        return string_format("the call tree reached its bound of %" PRIu64 " paths: calls on "
                             "further paths are credited to their callers, and the figures per "
                             "function stay exact; `callsight tune` leaves small functions out",
                             value);
    case NOTICE_SUMMARY_TRUNCATED:
        return string_format("%" PRIu64 " calls did not fit the summary's tables and are missing "
                             "(truncated); record again with this version's runtime",
                             value);
    case NOTICE_TOO_MANY_THREADS:
        return string_format("only the first %d threads are read; record fewer with --threads",
                             MAX_TRACE_THREADS);
    default:
        return NULL;
    }
}

static char *describe_counter_trouble(const Notice *notice, const char *name)
{
    uint64_t value = notice->value;
    switch (notice->code) {
    case TRACE_NOTICE_COUNTER_SKIPPED:
        return string_format("%s is too short to count (%s a call), so its counters were no longer "
                             "read; `counter-min 0` counts it anyway",
                             name, format_duration(value).text);
    case NOTICE_COUNTERS_SKIPPED:
        return string_format("%" PRIu64 " functions were too short to count, so their counters "
                             "were no longer read; `counter-min 0` counts them anyway",
                             value);
    case TRACE_NOTICE_COUNTER_SHARED:
        return string_format("%" PRIu64 " counter reads were made while the PMU was shared, so "
                             "counts are too low; count fewer events, or stop other profilers",
                             value);
    case TRACE_NOTICE_COUNTER_FAILED:
        return string_format(
            "the counter %s could not be opened (%s), and is left out; "
            "`callsight doctor` checks the PMU",
            name, value == ENOENT ? "this machine has no such event" : errno_text(value));
    case TRACE_NOTICE_COUNTER_STUCK:
        return string_format("the counter %s opened but never moved, as happens in containers and "
                             "virtual machines; page-faults and task-clock work there",
                             name);
    case TRACE_NOTICE_COUNTER_MAP:
        return string_copy("the counter map is from another build, so nothing was counted; "
                           "`callsight counters` or `callsight run` writes it afresh");
    case NOTICE_EXTRA_COUNTER:
        return string_format("the counter %s is left out, since a report holds %d; keep runs that "
                             "count different events in different folders",
                             name, MAX_COUNTERS);
    default:
        return NULL;
    }
}

static char *describe_loss(const Notice *notice)
{
    switch (notice->code) {
    case NOTICE_DROPPED:
        return string_format("%" PRIu64 " events were dropped because they came faster than they "
                             "could be stored; for a stream raise TRACE_SHM_SIZE, or trace fewer "
                             "functions with `callsight tune`",
                             notice->value);
    case TRACE_NOTICE_LOST_CHILD:
        return string_format("a child process could not open its trace (%s), so its calls are "
                             "missing; %s",
                             errno_text(notice->value), advice_on_failure(notice->value));
    case TRACE_NOTICE_ESCAPED:
        if (notice->value == TRACE_ESCAPE_FILTER)
            return string_format("%s was started under the program's seccomp filter and was not "
                                 "patched, so its calls are missing; use `callsight build`",
                                 notice->text ? notice->text : "a program");
        return string_format("%s was started %s, so its calls are missing; %s",
                             notice->text ? notice->text : "a program",
                             notice->value ? "with no way left to the trace folder"
                                           : "with an environment that lacks TRACE_ENABLE",
                             notice->value ? "leave open the descriptor that TRACE_ANNEX names"
                                           : "pass the TRACE_ variables on to it");
    case TRACE_NOTICE_OTHER_PIDS:
        return string_copy("a process ran in a pid namespace of its own, where waits and samples "
                           "cannot be matched with it, so times include waiting; for CPU time, "
                           "start callsight inside the namespace");
    case NOTICE_SLOW_CALL_CUT:
        return string_copy("a slow call made more events than the ring holds, so the figures lack "
                           "its beginning; raise --ring");
    case TRACE_NOTICE_NOT_PATCHED:
        return string_format("%s could not be patched (%s), so it is only sampled; a copy from "
                             "`callsight build` would give exact counts",
                             notice->text ? notice->text : "a binary",
                             notice->value == ESTALE ? "its code in memory is not that of its file"
                                                     : errno_text(notice->value));
    case TRACE_NOTICE_LEFT_ALONE:
        return string_format("%" PRIu64
                             " function%s of %s could not be patched safely, and %s only "
                             "sampled; `callsight doctor --exe` says why",
                             notice->value, notice->value == 1 ? "" : "s",
                             notice->text ? path_base_name(notice->text) : "a binary",
                             notice->value == 1 ? "is" : "are");
    case TRACE_NOTICE_WAITS_UNSEEN:
        return string_format("waits and the holders of locks are not named, since %s; the time "
                             "stays with the functions that waited",
                             notice->text ? notice->text : "library calls could not be watched");
    case TRACE_NOTICE_WAITS_OMITTED:
        return string_copy(
            "waits of under 1 ms were too many to name them all, so some are blocked "
            "time of their callers; `--overhead off` names each");
    case TRACE_NOTICE_MEMORY_UNSEEN:
        return string_format("allocations are not followed, since %s",
                             notice->text ? notice->text : "library calls could not be watched");
    case TRACE_NOTICE_OWN_ALLOCATOR:
        return string_format("the program's own %s could not be followed, so the figures of memory "
                             "lack its calls; link the allocator as a shared library",
                             notice->text ? notice->text : "allocator");
    case NOTICE_GAP:
        return string_copy("some stretches of events are missing, and the calls across them are "
                           "cut; if the folder was copied, check that all of its files came along");
    case NOTICE_UNBALANCED_ZONES:
        return string_format("%" PRIu64 " unbalanced zone %s ignored; give each end a begin on "
                             "the same thread",
                             notice->value, notice->value == 1 ? "end was" : "ends were");
    default:
        return NULL;
    }
}

char *notice_describe(const Notice *notice)
{
    bool has_text = notice->text && *notice->text;
    if (notice->code == TRACE_NOTICE_BAD_SETTING && has_text && !strchr(notice->text, ' '))
        return string_format("%s has a bad value, so the default was used", notice->text);
    char *sentence = describe_bound(notice);
    if (!sentence)
        sentence = describe_counter_trouble(notice, has_text ? notice->text : "(unnamed)");
    if (!sentence)
        sentence = describe_loss(notice);
    return sentence || !has_text ? sentence : string_copy(notice->text);
}
