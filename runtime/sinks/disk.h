/* The bounds on disk use, and stopping the capture when one is reached. All need the lock. */
#ifndef CALLSIGHT_SINKS_DISK_H
#define CALLSIGHT_SINKS_DISK_H

#include "../features/governor/cells.h"
#include "../os/clock.h"
#include "../os/files.h"
#include "../os/memory.h"

/* Fills a notice whose room was set aside while there still was some. */
INTERNAL void notice_fill(struct trace_notice *notice, uint32_t code, uint64_t value)
{
    if (!notice)
        return;
    notice->code = code;
    notice->time = clock_now();
    notice->value = value;
    PUBLISH(notice->record.type, TRACE_FACT_NOTICE);
}

/* Ends the capture for all threads. The program runs on. False if it had ended already. */
INTERNAL bool capture_stop(uint32_t code, uint64_t value)
{
    /* Other threads may yet need room for the events that the cap has admitted. */
    if (code != TRACE_NOTICE_MAX_EVENTS)
        IMAGE->has_no_room = true;
    if (callsight_copy.unforked->gate == GATE_STOPPED)
        return false;
    PUBLISH(callsight_copy.unforked->gate, GATE_STOPPED);
    cells_clear_all();
    notice_fill(IMAGE->stop_notice, code, value);
    if (IMAGE->fact) {
        IMAGE->fact->stop_time = clock_now();
        clock_renew_anchor();
    }
    return true;
}

/* strerror may allocate. */
INTERNAL const char *failure_advice(int error)
{
    switch (error) {
    case ENOSPC:
    case EDQUOT:
        return "the disk is full; free some space or set TRACE_DIR";
    case EFBIG:
        return "the file size limit is reached; raise ulimit -f or lower TRACE_SEG_MB";
    case EMFILE:
    case ENFILE:
        return "too many open files; raise ulimit -n";
    case ENOMEM:
        return "out of memory; raise ulimit -v";
    case EACCES:
    case EPERM:
    case EROFS:
        return "permission denied; set TRACE_DIR to a writable folder";
    case ENOENT:
    case ENOTDIR:
    case ESTALE:
        return "no such folder, or its files were removed; set TRACE_DIR to a writable folder";
    default:
        return "the write failed; set TRACE_DIR to another folder";
    }
}

INTERNAL void capture_say_stopped(const char *reason)
{
    char line[380];
    struct text text = text_in(line, sizeof line - 120);
    text_add(&text, "tracing stopped: cannot write to ");
    text_add(&text, SETTINGS->directory);
    text.last = line + sizeof line - 1;
    text_add(&text, ": ");
    text_add(&text, reason);
    stderr_say(line);
}

INTERNAL void capture_fail(int error)
{
    if (capture_stop(TRACE_NOTICE_WRITE_FAILED, (uint64_t)error))
        capture_say_stopped(failure_advice(error));
}

/* memory_grow, but a failure stops the capture. */
INTERNAL void *memory_need(void *block, size_t size, size_t new_size)
{
    void *memory = memory_grow(block, size, new_size);
    if (!memory)
        capture_fail(ENOMEM);
    return memory;
}

INTERNAL bool disk_drop_oldest_segment(void)
{
    struct segment *segment = IMAGE->oldest_segment;
    struct trace_notice *notice = IMAGE->wrap_notice;
    char name[FILE_NAME_SIZE];
    if (!segment)
        return false;
    IMAGE->oldest_segment = segment->newer;
    if (segment->lane)
        segment->lane->segment = NULL;
    file_name(name, segment->tid, segment->sequence);
    file_remove(name);
    IMAGE->disk_used -= segment->size;
    notice_fill(notice, TRACE_NOTICE_WRAPPED, notice->value + segment->events);
    memory_give(segment, sizeof *segment);
    return true;
}

INTERNAL bool disk_has_room(uint64_t size)
{
    struct statfs status;
    if (SETTINGS->min_free == 0 || !may_use_files() || statfs(SETTINGS->directory, &status) != 0 ||
        !status.f_blocks)
        return true;
    return (uint64_t)status.f_bavail * (uint64_t)status.f_bsize >= SETTINGS->min_free + size;
}

INTERNAL bool disk_fits(uint64_t size)
{
    return !SETTINGS->budget || IMAGE->disk_used + size <= SETTINGS->budget;
}

INTERNAL bool may_end_timeline(void)
{
    return SETTINGS->mode == TRACE_MODE_EVENTS && SETTINGS->when_full == FULL_TOTALS;
}

/* `budget` is 0 if it is for want of room. */
INTERNAL void timeline_end(uint64_t budget)
{
    if (!may_end_timeline() || IMAGE->timeline_has_ended)
        return;
    notice_fill(IMAGE->timeline_notice, TRACE_NOTICE_TIMELINE_ENDED, budget);
    PUBLISH(IMAGE->timeline_has_ended, true);
}

/* The least part of the budget that events leave to totals. */
INTERNAL uint64_t disk_share_of_totals(void)
{
    uint64_t budget = SETTINGS->budget;
    uint64_t least = budget / 2 < 16 * MEGABYTE ? budget / 2 : 16 * MEGABYTE;
    return budget / 8 > least ? budget / 8 : least;
}

/* More, if each thread that lives may come to need figures for every function so far. */
INTERNAL uint64_t disk_need_of_totals(void)
{
    uint64_t each =
        5 * KILOBYTE + IMAGE->function_count * (uint64_t)sizeof(struct trace_function_totals);
    uint64_t need = disk_share_of_totals() / 2 + IMAGE->live_thread_count * each;
    uint64_t most = SETTINGS->budget / 8 * 7;
    if (need < disk_share_of_totals())
        return disk_share_of_totals();
    return need < most ? need : most;
}

/* Accounts for `size` more bytes, wrapping if that is allowed. False stops the capture. */
INTERNAL bool disk_claim(uint64_t size)
{
    if (IMAGE->has_no_room)
        return false;
    while (!disk_fits(size)) {
        if (SETTINGS->when_full != FULL_WRAP || !disk_drop_oldest_segment()) {
            capture_stop(TRACE_NOTICE_BUDGET, SETTINGS->budget);
            return false;
        }
    }
    IMAGE->disk_used += size;
    if (!disk_fits(disk_need_of_totals()))
        timeline_end(SETTINGS->budget);
    return true;
}

/* False stops the capture. */
INTERNAL bool disk_check_floor(uint64_t size)
{
    if (disk_has_room(size))
        return true;
    if (capture_stop(TRACE_NOTICE_LOW_SPACE, SETTINGS->min_free))
        capture_say_stopped("free space is below TRACE_MIN_FREE_MB; free some or lower it");
    return false;
}

#endif
