/* One row a call site: who calls what, from which line. */
#include "engine/base/units.h"
#include "engine/export/text_tables.h"
#include "engine/query/call_sites.h"
#include "engine/query/estimates.h"
#include "engine/query/shares.h"

static void write_site(const Profile *profile, const CallSiteStats *site, FILE *out)
{
    const FunctionStats *callee = profile_function(profile, site->callee);
    if (profile->info.capabilities & CAN_COUNT_CALLS)
        fprintf(out, "%10s", marked_path_calls(callee, format_whole(site->calls)).text);
    else
        fprintf(out, "%9.1f%%", 100 * share_of(site->incl_ns, profile->traced_ns));
    const FunctionStats *caller = profile_function(profile, site->caller);
    if (plain_measure(profile) == MEASURE_SAMPLES) /* all samples weigh the same */
        fprintf(out, " %11.0f",
                (double)profile->samples * share_of(site->incl_ns, profile->traced_ns));
    else
        write_ms(profile, 11, site->incl_ns, out);
    fprintf(out, "  %s <- %s", callee->identity->name,
            caller ? caller->identity->name : "(thread start)");
    if (caller && site->line.location[0])
        fprintf(out, " (%s)", site->line.location);
    if (function_is_estimated(callee))
        fprintf(out, " [%s]", timing_name(callee->timing));
    if (call_site_cpu_ns(profile, site) < site->incl_ns / 2)
        fprintf(out, " [%s on the CPU]", format_duration(call_site_cpu_ns(profile, site)).text);
    fputc('\n', out);
}

static bool write_callers(const ExportRequest *request, FILE *out, Error *error)
{
    (void)error;
    const Profile *profile = request->profile;
    write_text_heading(profile, out);
    fprintf(out, "\n%10s %11s  callee <- caller (line of the call)\n",
            profile->info.capabilities & CAN_COUNT_CALLS ? "calls" : "share",
            plain_measure(profile) == MEASURE_SAMPLES ? "samples" : "incl_ms");
    CallSiteList sites = query_call_sites(profile, request->filter, request->top);
    ARRAY_EACH(site, &sites)
        write_site(profile, *site, out);
    ARRAY_FREE(&sites);
    return true;
}

const Exporter exporter_callers = {
    .name = "callers",
    .summary = "Call sites, heaviest first",
    .needs = CAN_SHOW_PATHS,
    .needs_call_lines = true,
    .shows_notices = true,
    .write = write_callers,
};
