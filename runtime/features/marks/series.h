/* Plots and frame marks. They compute with doubles, so they come after the parts that may not, and
 * use none of those parts' HOT functions. */
#ifndef CALLSIGHT_FEATURES_MARKS_SERIES_H
#define CALLSIGHT_FEATURES_MARKS_SERIES_H

#include "marks.h"

union figure {
    double number;
    uint64_t bits;
};

INTERNAL double figure_of(uint64_t bits)
{
    union figure figure;
    figure.bits = bits;
    return figure.number;
}

INTERNAL uint64_t bits_of(double number)
{
    union figure figure;
    figure.number = number;
    return figure.bits;
}

INTERNAL void series_count(struct marking *marking, const struct label *label, double number)
{
    struct trace_series_totals *totals = marking_totals(marking, PATH_OF_SERIES, &label->site);
    if (!totals)
        return;
    totals->last = bits_of(number);
    totals->sum = bits_of(figure_of(totals->sum) + number);
    if (!totals->count || number < figure_of(totals->min))
        totals->min = totals->last;
    if (!totals->count || number > figure_of(totals->max))
        totals->max = totals->last;
    totals->count++;
}

/* Like marking_begin, for a point of a series. */
INTERNAL bool series_begin(struct marking *marking, struct label *label, uintptr_t sp,
                           uintptr_t call)
{
    return marking_begin(marking, sp, call) && label && marking_store_label(marking, label) &&
           marking_reserve(marking, 3);
}

INTERNAL struct label *series_label(enum label_kind kind, const char *name)
{
    return marks_would_be_recorded() ? label_named(kind, name, SIZE_UNTIL_NUL) : NULL;
}

/* By its bits, since the project's flags may tell the compiler that all numbers are finite. */
INTERNAL bool figure_is_finite(uint64_t bits)
{
    return (bits >> 52 & 0x7FF) != 0x7FF;
}

OUT_OF_LINE void plot_add(const char *name, double number, uintptr_t sp, uintptr_t call)
{
    struct label *label = series_label(LABEL_PLOT, name);
    struct marking marking;
    uint64_t bits = bits_of(number);
    uint32_t operands[3];
    if (!label || !figure_is_finite(bits))
        return;
    if (series_begin(&marking, label, sp, call)) {
        uint64_t time = marking_time(&marking);
        operands[0] = label->series.id;
        operands[1] = (uint32_t)bits;
        operands[2] = (uint32_t)(bits >> 32);
        if (marking.thread->totals)
            series_count(&marking, label, number);
        else
            events_operation(marking.thread, TRACE_OP_PLOT, operands, 3, time);
    }
    marking_end(&marking);
}

/* A frame may end on another thread than it began on. */
INTERNAL void frames_count(struct marking *marking, struct label *label, enum trace_frame_mark mark)
{
    uint64_t start, time;
    if (!marking_guard(marking))
        return;
    lock();
    time = marking_time(marking);
    start = label->frame_start;
    label->frame_start = mark == TRACE_FRAME_END ? 0 : time;
    unlock();
    if (start && mark != TRACE_FRAME_BEGIN)
        series_count(marking, label, time > start ? (double)(time - start) : 0);
}

OUT_OF_LINE void frames_mark_label(struct label *label, enum trace_frame_mark mark, uintptr_t sp,
                                   uintptr_t call)
{
    struct marking marking;
    uint32_t operands[2];
    if (!label)
        return;
    if (series_begin(&marking, label, sp, call)) {
        operands[0] = label->series.id;
        operands[1] = mark;
        if (marking.thread->totals)
            frames_count(&marking, label, mark);
        else
            events_operation(marking.thread, TRACE_OP_FRAME, operands, 2, marking_time(&marking));
    }
    marking_end(&marking);
}

INTERNAL void frames_mark(const char *name, enum trace_frame_mark mark, uintptr_t sp,
                          uintptr_t call)
{
    frames_mark_label(series_label(LABEL_FRAMES, name), mark, sp, call);
}

EXPORTED void callsight_frame(const char *name)
{
    frames_mark(name, TRACE_FRAME_BOUNDARY, CALLER);
}

EXPORTED void callsight_frame_begin(const char *name)
{
    frames_mark(name, TRACE_FRAME_BEGIN, CALLER);
}

EXPORTED void callsight_frame_end(const char *name)
{
    frames_mark(name, TRACE_FRAME_END, CALLER);
}

EXPORTED void callsight_plot(const char *name, double value)
{
    plot_add(name, value, CALLER);
}

INTERNAL void plot_set_style(struct label *label, const void *argument)
{
    const struct trace_series *style = argument;
    label->series.format = style->format;
    label->series.flags = style->flags;
    label->series.color = style->color;
    if (gate_has_trace() && label->image == PROCESS->image_number)
        label_store_series(label);
}

EXPORTED void callsight_plot_config(const char *name, int format, int step, int fill,
                                    uint32_t color)
{
    struct label *label = label_named(LABEL_PLOT, name, SIZE_UNTIL_NUL);
    struct trace_series style;
    style.format = (uint32_t)format <= TRACE_PLOT_WATT ? (uint32_t)format : TRACE_PLOT_NUMBER;
    style.flags = (step ? TRACE_PLOT_STEP : 0) | (fill ? TRACE_PLOT_FILL : 0);
    style.color = color & COLOR_MASK;
    if (label && (label->series.format != style.format || label->series.flags != style.flags ||
                  label->series.color != style.color))
        label_update(label, plot_set_style, &style);
}

#endif
