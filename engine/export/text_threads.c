/* The text report's tables with a row a thread. */
#include "engine/export/text_tables.h"

#include <inttypes.h>

enum {
    MOST_FRAMES_SHOWN = 24
};

static int compare_busiest(const void *left, const void *right)
{
    const ThreadStats *a = *(const ThreadStats *const *)left;
    const ThreadStats *b = *(const ThreadStats *const *)right;
    int order = COMPARE(thread_total(b, MEASURE_CPU), thread_total(a, MEASURE_CPU));
    return order ? order : COMPARE(a, b);
}

static void write_thread(const Profile *profile, const ThreadStats *thread, FILE *out)
{
    fprintf(out, "%8u %8u", thread->pid, thread->tid);
    if (profile->info.capabilities & CAN_COUNT_CALLS)
        fprintf(out, " %12" PRIu64, thread->events);
    else
        fprintf(out, " %12s", "-");
    write_ms(profile, 11, thread->last_ns - thread->first_ns, out);
    if (profile->info.capabilities & CAN_SHOW_WAITING) {
        write_ms(profile, 11, thread_total(thread, MEASURE_BLOCKED), out);
        write_ms(profile, 11, thread_total(thread, MEASURE_CPU), out);
    }
    fprintf(out, "%s%s\n", thread->name[0] ? "  " : "", thread->name);
}

/* "main > outer > runaway x3500": repeats are counted, and the middle of a long stack is cut. */
static void write_open_stack(const Profile *profile, const ThreadStats *thread, FILE *out)
{
    typedef struct {
        FunctionId function;
        size_t count;
    } Repeat;
    ARRAY(Repeat) repeats = {0};
    ARRAY_EACH(function, &thread->open_stack) {
        if (!repeats.count || ARRAY_LAST(&repeats)->function != *function)
            ARRAY_PUSH(&repeats, (Repeat){*function, 0});
        ARRAY_LAST(&repeats)->count++;
    }
    fprintf(out, "%8u%s%s: ", thread->tid, thread->name[0] ? " " : "", thread->name);
    for (size_t i = 0; i < repeats.count; i++) {
        if (i == MOST_FRAMES_SHOWN / 2 && repeats.count > MOST_FRAMES_SHOWN) {
            fputs(" > ...", out);
            i = repeats.count - MOST_FRAMES_SHOWN / 2;
        }
        const Repeat *repeat = &repeats.items[i];
        fprintf(out, "%s%s", i ? " > " : "",
                profile_function(profile, repeat->function)->identity->name);
        if (repeat->count > 1)
            fprintf(out, " x%zu", repeat->count);
    }
    fputc('\n', out);
    ARRAY_FREE(&repeats);
}

static void write_remainder(size_t count, size_t limit, FILE *out)
{
    if (count > limit)
        fprintf(out, "and %zu more; --top 0 lists all\n", count - limit);
}

void write_thread_tables(const ExportRequest *request, FILE *out)
{
    const Profile *profile = request->profile;
    size_t limit = request->top ? MAX(request->top, 20) : SIZE_MAX;
    ARRAY(const ThreadStats *) threads = {0};
    ARRAY_EACH(thread, &profile->threads)
        ARRAY_PUSH(&threads, thread);
    if (threads.count > limit)
        ARRAY_SORT(&threads, compare_busiest);

    if (threads.count)
        fprintf(out, "\n== threads ==\n     pid      tid       events     span_ms%s  name\n",
                profile->info.capabilities & CAN_SHOW_WAITING ? "  blocked_ms      cpu_ms" : "");
    for (size_t i = 0; i < MIN(threads.count, limit); i++)
        write_thread(profile, threads.items[i], out);
    write_remainder(threads.count, limit, out);

    size_t open_threads = 0;
    ARRAY_EACH(thread, &threads) {
        if (!(*thread)->open_stack.count || ++open_threads > limit)
            continue;
        if (open_threads == 1)
            fputs("\n== open at the end ==\n", out);
        write_open_stack(profile, *thread, out);
    }
    write_remainder(open_threads, limit, out);
    ARRAY_FREE(&threads);
}
