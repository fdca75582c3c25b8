#include "engine/export/text_tables.h"

#include "engine/base/units.h"
#include "engine/base/utf8.h"
#include "engine/query/estimates.h"
#include "engine/query/findings.h"

#include <inttypes.h>

void write_ms(const Profile *profile, int width, uint64_t ns, FILE *out)
{
    fprintf(out, " %*.*f", width, profile->info.mode == MODE_BRANCHES ? 6 : 3, ns_to_ms(ns));
}

void write_amount(const Profile *profile, Measure measure, int width, uint64_t amount, FILE *out)
{
    if (measure_is_time(measure))
        write_ms(profile, width, amount, out);
    else
        fprintf(out, " %*" PRIu64, width, amount);
}

void write_share(bool is_estimated, double share, FILE *out)
{
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.1f%%", 100 * share);
    fprintf(out, "%7s", (is_estimated ? estimated_figure(figure) : figure).text);
}

Figure measure_key(const Profile *profile, Measure measure, bool is_inclusive)
{
    const MeasureSpec *spec = measure_spec(measure);
    Figure key;
    if (measure < MEASURE_COUNTER)
        snprintf(key.text, sizeof key.text, "%s", is_inclusive ? spec->incl_key : spec->self_key);
    else
        snprintf(key.text, sizeof key.text, "%s%s", measure_name(&profile->info, measure),
                 is_inclusive ? "" : "_self");
    return key;
}

static void write_line(FILE *out, const char *prefix, const char *text)
{
    fputs(prefix, out);
    utf8_write_printable(out, text);
    fputc('\n', out);
}

static void write_capture(const Profile *profile, FILE *out)
{
    const TraceInfo *info = &profile->info;
    StringList parts = {0};
    const TraceProcess *first = info->processes.count ? &info->processes.items[0] : NULL;
    if (first && first->command[0]) {
        const char *state = first->is_running ? "is running" : first->ending;
        string_list_addf(&parts, "`%s`%s%s", first->command, state[0] ? " " : "", state);
    }
    if (info->processes.count > 1)
        string_list_addf(&parts, "%zu processes", info->processes.count);
    if (info->hooks)
        string_list_addf(&parts, "%s hooks", hook_kinds_name(info->hooks));
    if (profile->overhead_subtracted)
        string_list_addf(&parts, "overhead of %.1f ns a hook subtracted", info->hook_ns);
    if (info->mode == MODE_SAMPLED)
        string_list_addf(&parts, "sampled profile: shares of %" PRIu64 " sample%s, not exact calls",
                         profile->samples, profile->samples == 1 ? "" : "s");
    char *line = string_list_join(&parts, "; ");
    if (parts.count)
        write_line(out, "", line);
    free(line);
    string_list_free(&parts);
}

void write_text_heading(const Profile *profile, FILE *out)
{
    fprintf(out,
            "events=%" PRIu64 " threads=%zu functions=%zu span=%.1fms unmatched_exits=%" PRIu64
            " unclosed_enters=%" PRIu64,
            profile->events, profile->threads.count, profile->function_count,
            ns_to_ms(profile->last_ns - profile->first_ns), profile->unmatched_exits,
            profile->open_calls);
    if (profile->info.mode != MODE_EVENTS)
        fprintf(out, " mode=%s", capture_mode_name(profile->info.mode));
    fputc('\n', out);

    ARRAY_EACH(snapshot, &profile->info.snapshots) {
        if (profile->info.only_snapshot && profile->info.only_snapshot != snapshot->number)
            continue;
        char *sentence = trigger_sentence(snapshot);
        write_line(out, "", sentence);
        free(sentence);
    }

    StringList notices = {0};
    query_notices(profile, &notices);
    ARRAY_EACH(notice, &notices)
        write_line(out, "! ", *notice);
    string_list_free(&notices);

    write_capture(profile, out);
    ARRAY_EACH(line, &profile->info.app_info)
        write_line(out, "info: ", *line);
    char *legend = profile_estimate_legend(profile);
    if (legend)
        write_line(out, "", legend);
    free(legend);
}

void write_text_findings(const ExportRequest *request, FILE *out)
{
    FindingList findings = query_findings(request->profile, request->filter);
    const char *heading = "\n== findings ==\n";
    ARRAY_EACH(finding, &findings) {
        if (finding_is_notice(finding) || finding->kind == FINDING_TRIGGER) /* in the heading */
            continue;
        char *sentence = finding_full_sentence(request->profile, finding);
        fputs(heading, out);
        heading = "";
        write_line(out, "* ", sentence);
        free(sentence);
    }
    findings_free(&findings);
}
