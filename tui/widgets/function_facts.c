#include "tui/widgets/function_facts.h"

#include "engine/base/files.h"
#include "engine/query/counters.h"
#include "engine/query/latency.h"
#include "tui/widgets/draw.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

Figure format_cost(const FunctionStats *stats, Measure measure, uint64_t amount)
{
    Figure figure = format_measure(measure, amount);
    return cost_is_estimated(stats, measure) ? estimated_figure(figure) : figure;
}

Figure format_total(const FunctionStats *stats, Measure measure, uint64_t amount)
{
    Figure figure = format_measure(measure, amount);
    return total_is_estimated(stats, measure) ? estimated_figure(figure) : figure;
}

Figure format_self(const FunctionStats *stats, Measure measure)
{
    return format_cost(stats, measure, function_self(stats, measure));
}

Figure format_incl(const FunctionStats *stats, Measure measure)
{
    return format_total(stats, measure, function_incl(stats, measure));
}

const char *measure_heading(Measure measure)
{
    const MeasureSpec *spec = measure_spec(measure);
    return measure == MEASURE_WALL ? spec->name : spec->column ? spec->column : "count";
}

const char *function_note(const Profile *profile, const FunctionStats *stats)
{
    if (function_is_mostly_hooks(profile, stats))
        return "mostly hooks";
    return stats->identity->kind == FUNCTION_LIBRARY ? "library" : "";
}

Figure format_amount(double amount)
{
    if (amount >= 100 || amount == floor(amount))
        return format_count((uint64_t)fmin(round(amount), 1e19));
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f", amount < 10 ? 2 : 1, amount);
    return amount > 0 && amount < 0.005 ? (Figure){"<0.01"} : figure;
}

Figure format_time_per_unit(const FunctionStats *stats)
{
    return format_fine_duration(function_ns_per_unit(stats));
}

/* Threads inherit their name, and then only the id tells them apart. */
static bool has_own_name(const Profile *profile, const ThreadStats *thread)
{
    ARRAY_EACH(other, &profile->threads)
        if (other != thread && string_equal(other->name, thread->name))
            return false;
    return *thread->name;
}

Figure format_thread(const Profile *profile, ThreadId thread)
{
    const ThreadStats *stats = profile_thread(profile, thread);
    Figure figure;
    if (stats && has_own_name(profile, stats))
        snprintf(figure.text, sizeof figure.text, "%s", stats->name);
    else
        snprintf(figure.text, sizeof figure.text, "thread %u", stats ? stats->tid : 0);
    return figure;
}

bool counts_calls(const Profile *profile)
{
    return profile->info.capabilities & CAN_COUNT_CALLS;
}

void draw_share(Canvas cell, double share)
{
    draw_share_beside(cell, share, 1);
}

void draw_share_beside(Canvas cell, double share, double largest)
{
    Role role = share < 0.0005 ? ROLE_DIM : role_of_share(share);
    Canvas number = canvas_take_left(&cell, 6);
    canvas_text_right(number, 5, 0, role, format_share(share).text);
    draw_bar(cell, role == ROLE_TEXT ? ROLE_BAR : role, largest > 0 ? share / largest : 0);
}

void draw_name_and_note(const Browser *browser, Canvas cell, int x, FunctionId function,
                        const char *note)
{
    const char *tag = browser_config_tag(browser, function);
    if (*tag && cell.width - x >= 2 * text_width(tag)) {
        canvas_text(canvas_take_right(&cell, text_width(tag) + 1), 1, 0, ROLE_WARNING, tag);
        note = "";
    }
    x = browser_draw_name(browser, cell, x, browser_name_style(browser, function), function);
    if (x + 2 + text_width(note) <= cell.width)
        canvas_text_right(cell, cell.width, 0, ROLE_DIM, note);
}

void draw_function_rule(const Browser *browser, Canvas row, FunctionId function)
{
    draw_rule(row, NULL);
    if (function == NO_ID)
        return;
    const char *location = catalog_function(browser_shared(browser)->catalog, function)->location;
    canvas_take_right(&row, 2);
    canvas_text(row, 1, 0, ROLE_TITLE, " ");
    int x = browser_draw_name(browser, row, 2, ROLE_TITLE, function);
    if (text_width(location) > row.width - x - 3)
        location = path_base_name(location);
    if (*location && row.width - x > 12) {
        x = canvas_text(row, x, 0, ROLE_TITLE, "  ");
        x = canvas_text_squeezed(row, x, 0, row.width - x - 1, ROLE_LOCATION, location);
    }
    canvas_text(row, x, 0, ROLE_BORDER, " ");
}

int draw_percentiles(Canvas row, const FunctionStats *stats)
{
    if (!stats->timed_calls)
        return 0;
    if (stats->timed_calls == 1)
        return canvas_textf(row, 0, 0, ROLE_TEXT, "one call of %s",
                            format_duration(stats->max_ns).text);
    if (row.width < 37)
        return canvas_textf(row, 0, 0, ROLE_TEXT, "p50 %s  max %s",
                            format_duration(stats->p50_ns).text,
                            format_duration(stats->max_ns).text);
    if (row.width < 50)
        return canvas_textf(
            row, 0, 0, ROLE_TEXT, "p50 %s  p99 %s  max %s", format_duration(stats->p50_ns).text,
            format_duration(stats->p99_ns).text, format_duration(stats->max_ns).text);
    return canvas_textf(row, 0, 0, ROLE_TEXT, "p50 %s  p90 %s  p99 %s  max %s",
                        format_duration(stats->p50_ns).text, format_duration(stats->p90_ns).text,
                        format_duration(stats->p99_ns).text, format_duration(stats->max_ns).text);
}

void draw_latency_histogram(Canvas canvas, const FunctionStats *stats)
{
    if (stats->timed_calls < 2)
        return;
    double *columns = memory_alloc((size_t)canvas.width + 1, sizeof *columns);
    latency_columns(stats, columns, canvas.width);
    draw_columns(canvas, ROLE_BAR, columns, canvas.width);
    free(columns);
}

void function_remarks(const Profile *profile, const FunctionStats *stats, StringList *remarks)
{
    const MarkedSums *marked = stats->marked;
    Amounts waiting = marked->incl;
    char *estimate = function_estimate_remark(profile, stats);
    if (estimate)
        string_list_addf(remarks, "~ %s", estimate);
    free(estimate);
    if (marked->value_sum)
        string_list_addf(remarks, "%s a unit, over %s units", format_time_per_unit(stats).text,
                         format_count(marked->value_sum).text);
    double hooks = share_of(function_incl(stats, MEASURE_HOOKS), stats->incl_ns);
    if (off_cpu_ns(&waiting) > stats->incl_ns / 1000)
        string_list_addf(
            remarks, "%sran %s, blocked %s, preempted %s%s%s", stats->lacks_paths ? "~ " : "",
            format_share(share_of(function_incl(stats, MEASURE_CPU), stats->incl_ns)).text,
            format_share(share_of(waiting.of[MEASURE_BLOCKED], stats->incl_ns)).text,
            format_share(share_of(waiting.of[MEASURE_PREEMPTED], stats->incl_ns)).text,
            hooks > 0 ? ", hooks " : "", hooks > 0 ? format_share(hooks).text : "");
    if (function_is_mostly_hooks(profile, stats))
        string_list_addf(remarks, "about %.0f%% of its self time is hook cost",
                         100 * function_hook_share(profile, stats));
    if (stats->unfinished)
        string_list_addf(remarks, "%s of its calls never returned",
                         format_count(stats->unfinished).text);
}

static void describe_weight(const Profile *profile, const FunctionStats *stats, const char *label,
                            uint64_t ns, Amounts amounts, bool is_division_estimated, Text *text)
{
    Measure plain = plain_measure(profile);
    text_addf(text, "%s\t%s%s, %s", label,
              marked_figure(stats, format_measure(plain, amount_of(&amounts, ns, plain))).text,
              profile->info.mode == MODE_SAMPLED ? " samples" : "",
              format_share(share_of(ns, profile->traced_ns)).text);
    if (profile->info.capabilities & CAN_SHOW_WAITING)
        text_addf(text, " (%sran %s, blocked %s, preempted %s%s%s)",
                  is_division_estimated ? "~ " : "",
                  format_duration(amount_of(&amounts, ns, MEASURE_CPU)).text,
                  format_duration(amounts.of[MEASURE_BLOCKED]).text,
                  format_duration(amounts.of[MEASURE_PREEMPTED]).text,
                  amounts.of[MEASURE_HOOKS] ? ", hooks " : "",
                  amounts.of[MEASURE_HOOKS] ? format_duration(amounts.of[MEASURE_HOOKS]).text : "");
    text_add_char(text, '\n');
}

static void describe_calls(const FunctionStats *stats, Text *text)
{
    text_addf(text, "calls\t%s, with %s of the total each\n",
              marked_calls(stats, format_whole(stats->calls)).text,
              format_duration(function_figure(stats, BY_MEAN)).text);
    if (!stats->timed_calls)
        return;
    text_addf(text, "a call\tmin %s, max %s\n", format_duration(stats->min_ns).text,
              format_duration(stats->max_ns).text);
    text_addf(text, "\tp50 %s, p90 %s, p99 %s\n", format_duration(stats->p50_ns).text,
              format_duration(stats->p90_ns).text, format_duration(stats->p99_ns).text);
}

void describe_function(const Profile *profile, const FunctionStats *stats, Text *text)
{
    const Function *identity = stats->identity;
    const MarkedSums *marked = stats->marked;
    text_addf(text, "name\t%s\n", identity->name);
    if (*identity->location && !string_equal(identity->location, path_base_name(identity->module)))
        text_addf(text, "source\t%s\n", identity->location);
    if (*identity->module)
        text_addf(text, "binary\t%s\n", identity->module);
    text_add_char(text, '\n');
    describe_weight(profile, stats, "self", stats->self_ns, marked->self, false, text);
    describe_weight(profile, stats, "total", stats->incl_ns, marked->incl, stats->lacks_paths,
                    text);
    if (function_has_calls(profile, stats))
        describe_calls(stats, text);
    for (size_t i = 0; stats->marked->counter_calls && i < profile->info.counter_count; i++)
        text_addf(text, "%s\t%" PRIu64 " in all, %" PRIu64 " self, %s a call\n",
                  profile->info.counter_names[i], function_incl(stats, counter_measure(i)),
                  function_self(stats, counter_measure(i)),
                  format_amount(counter_per_call(stats, i)).text);
    StringList remarks = {0};
    function_remarks(profile, stats, &remarks);
    ARRAY_EACH(remark, &remarks)
        text_addf(text, "%s\t%s\n", remark == remarks.items ? "note" : "", *remark);
    string_list_free(&remarks);
}

void draw_problem(const Browser *browser, Canvas canvas, const char *cause, const char *next_step)
{
    char *advice = browser_advice(browser, next_step);
    draw_explanation(canvas, cause, advice);
    free(advice);
}

void draw_no_rows(const Browser *browser, Canvas canvas)
{
    const Shared *shared = browser_shared(browser);
    char *cause = *shared->pattern
                      ? string_format("nothing here matches /%s/", shared->pattern)
                      : string_copy("nothing ran in this time range and these threads");
    char *next_step =
        string_format("press %s to clear the filters", browser_key(browser, ACTION_CLEAR_FILTERS));
    draw_explanation(canvas, cause, next_step);
    free(cause);
    free(next_step);
}
