#include "engine/record/switches_pairing.h"

#include "engine/base/units.h"

#define ANNOUNCED_AFTER_NS (250 * NS_PER_MS)

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const Switch *)a)->time_ns, ((const Switch *)b)->time_ns);
}

static Switch *latest_of(SwitchPairing *pairing, uint32_t tid)
{
    uint32_t index = id_map_get(&pairing->latest_by_tid, tid);
    if (index == NO_ID) {
        index = (uint32_t)pairing->latest.count;
        id_map_put(&pairing->latest_by_tid, tid, index);
        ARRAY_PUSH(&pairing->latest, (Switch){.tid = tid, .kind = SWITCH_IN});
    }
    return &pairing->latest.items[index];
}

static void end_wait(SwitchPairing *pairing, const Switch *out, uint64_t time_ns)
{
    if (out->kind != SWITCH_IN && time_ns > out->time_ns)
        ARRAY_PUSH(&pairing->waits,
                   (WaitRecord){out->time_ns, time_ns, out->tid, out->kind == SWITCH_PREEMPTED});
}

static void take(SwitchPairing *pairing, const Switch *next)
{
    if (next->kind == SWITCH_LOST) {
        /* Any thread may have run meanwhile, so no open wait can be trusted. */
        ARRAY_EACH(latest, &pairing->latest)
            latest->kind = SWITCH_IN;
        if (!pairing->first_loss_ns)
            pairing->first_loss_ns = next->time_ns;
        return;
    }
    Switch *latest = latest_of(pairing, next->tid);
    if (next->kind == SWITCH_IN)
        end_wait(pairing, latest, next->time_ns);
    *latest = *next;
}

static void take_all_before(SwitchPairing *pairing, uint64_t horizon_ns)
{
    ARRAY_SORT(&pairing->switches, compare_times);
    size_t kept = 0;
    ARRAY_EACH(next, &pairing->switches) {
        if (next->time_ns < horizon_ns)
            take(pairing, next);
        else
            pairing->switches.items[kept++] = *next;
    }
    pairing->switches.count = kept;
}

void switch_pairing_advance(SwitchPairing *pairing, uint64_t horizon_ns)
{
    take_all_before(pairing, horizon_ns);
    ARRAY_EACH(out, &pairing->latest) {
        if (out->kind == SWITCH_IN || out->is_announced ||
            horizon_ns - out->time_ns < ANNOUNCED_AFTER_NS)
            continue;
        out->is_announced = true;
        ARRAY_PUSH(&pairing->waits, (WaitRecord){out->time_ns, out->time_ns, out->tid,
                                                 out->kind == SWITCH_PREEMPTED});
    }
}

void switch_pairing_finish(SwitchPairing *pairing, uint64_t end_ns)
{
    take_all_before(pairing, UINT64_MAX);
    ARRAY_EACH(latest, &pairing->latest)
        end_wait(pairing, latest, end_ns);
}

void switch_pairing_free(SwitchPairing *pairing)
{
    ARRAY_FREE(&pairing->switches);
    ARRAY_FREE(&pairing->waits);
    ARRAY_FREE(&pairing->latest);
    id_map_free(&pairing->latest_by_tid);
}
