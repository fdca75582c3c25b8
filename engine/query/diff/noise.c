#include "engine/query/diff/noise.h"

#include <math.h>

/* A report has hundreds of rows, and at two deviations one in twenty would seem to have changed. */
static const double DEVIATIONS = 3.5;
/* The clock is read without waiting for earlier loads, so a timed call can be charged with a cache
 * miss of its caller's, besides its two hooks. */
static const double MOST_MS_A_TIMED_CALL = 200e-6;

/* A factor that a small function's time seldom moves by without a cause. */
static const double DRASTIC_FACTOR = 3;

bool timing_differs(const Measuring *base, const Measuring *current)
{
    return (base->counted_calls > 0) != (current->counted_calls > 0);
}

double calls_timed_once(const Measuring *base, const Measuring *current)
{
    if (!timing_differs(base, current))
        return 0;
    return fmin(fabs(base->timed_calls - current->timed_calls),
                fmax(base->counted_calls, current->counted_calls));
}

double sampling_margin(const Measuring *base, const Measuring *current)
{
    return DEVIATIONS * hypot(base->error, current->error);
}

double timing_margin_ms(const Measuring *base, const Measuring *current, double all_timed_once,
                        double enclosed_share)
{
    double own = calls_timed_once(base, current), others = all_timed_once - own;
    double children = fmin(fabs(base->child_calls - current->child_calls), others);
    return MOST_MS_A_TIMED_CALL * (own + fmax(children, others * enclosed_share));
}

/* Repeats follow each other, so even many cannot see the machine drift between the two sides. */
double jitter_percent(size_t runs)
{
    return runs >= RUNS_FOR_CONFIDENCE ? 5 : runs > 1 ? 15 : 30;
}

static bool lies_beyond(Change change, double factor)
{
    return 1 + change.low / 100 > factor || 1 + change.high / 100 < 1 / factor;
}

bool jitter_explains(const Jitter *jitter, Change change, double delta)
{
    if (!jitter->is_unsteady)
        return !lies_beyond(change, 1);
    return fabs(delta) < jitter->least ||
           !lies_beyond(change, fabs(delta) < jitter->small
                                    ? DRASTIC_FACTOR
                                    : 1 + jitter_percent(jitter->runs) / 100);
}
