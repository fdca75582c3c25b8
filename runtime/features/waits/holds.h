/* Who holds a lock while others wait for it.
 *
 * Taking a free lock only adds it to the thread's list, and reads no clock. A thread that has to
 * wait joins the lock's queue, and whoever releases a lock with a queue records that it has caused
 * the waiting since the last such record. Records are at least a shortest wait apart, so of many
 * brief holds they are a sample, in which each counts by its length. */
#ifndef CALLSIGHT_FEATURES_WAITS_HOLDS_H
#define CALLSIGHT_FEATURES_WAITS_HOLDS_H

#include "../../hooks/bodies.h"

/* To record a wait takes several system calls. */
enum {
    SHORTEST_WAITS_PER_MS = 50
};

enum {
    OBJECT_TEXT_MOST = 256
};

HOT uint64_t shortest_wait(void)
{
    return PROCESS->ticks_per_ms / SHORTEST_WAITS_PER_MS;
}

/* The calling thread, if its state is that of this trace and the call is the program's. */
HOT struct thread *thread_in_library_call(void)
{
    struct thread *thread = (struct thread *)local_get_fast(LOCAL_THREAD);
    const uintptr_t unsettled = DETOUR_FORKED | DETOUR_CLOSED | DETOUR_CLONED | DETOUR_PAUSED;
    return LIKELY(thread && is_recording() && !(thread->detour & unsettled) && !thread->guarded)
               ? thread
               : NULL;
}

HOT uint32_t address_hash(uintptr_t address, unsigned bits)
{
    return (uint32_t)address * 0x9E3779B1U >> (32 - bits);
}

/* Tells the trace of an address that its events hold, and of its module, so that it can be named
 * without reading them. Takes the lock, unless it was told before. */
INTERNAL void address_mention(uintptr_t address, bool is_code)
{
    uintptr_t *known = &IMAGE->waits.mentioned[address_hash(address, MENTION_BITS)];
    struct trace_address fact;
    struct module *module;
    if (!address || LOAD(*known) == address)
        return;
    PUBLISH(*known, address);
    if ((module = module_at(address, false)) == NULL)
        return;
    fact.address = address;
    fact.is_code = is_code;
    lock();
    module_id(module);
    fact_add(TRACE_FACT_ADDRESS, &fact, sizeof fact, NULL, 0);
    unlock();
}

/* If two locks with waiters share a place, the later one has it. */
HOT struct lock_queue *queue_of(uintptr_t lock)
{
    return &callsight_copy.unforked->queues[address_hash(lock >> 3, LOCK_QUEUE_BITS)];
}

INTERNAL void holds_create(void *unused)
{
    struct thread *thread = thread_acquire();
    struct trace_holds fact;
    (void)unused;
    if (!thread)
        return;
    memset(&fact, 0, sizeof fact);
    fact.thread = thread->fact->id;
    fact.self = (uintptr_t)thread->self;
    lock();
    thread->waits.holds = fact_add(TRACE_FACT_HOLDS, &fact, sizeof fact, NULL, 0);
    unlock();
    thread_release(thread);
}

INTERNAL void holds_remove(struct trace_holds *holds, uint32_t index)
{
    volatile struct trace_hold *held = holds->held;
    for (holds->count--; index < holds->count; index++) {
        held[index].lock = held[index + 1].lock;
        held[index].call = held[index + 1].call;
    }
}

/* The oldest gives way, which also rids the list of locks that another thread has released. */
OUT_OF_LINE bool holds_make_room(struct thread *thread)
{
    if (thread->waits.holds)
        holds_remove(thread->waits.holds, 0);
    else if (!local_get(LOCAL_IS_GUARDED))
        guard_run(holds_create, NULL);
    return thread->waits.holds != NULL;
}

HOT bool lock_has_waiters(uintptr_t lock)
{
    const struct lock_queue *queue = queue_of(lock);
    return UNLIKELY(LOAD(queue->length) && LOAD(queue->lock) == lock);
}

/* The time in which the lock was free, and its waiters had yet to run, is no holder's fault. */
OUT_OF_LINE void queue_skip_free_time(struct lock_queue *queue)
{
    uint64_t freed = queue->freed, now = clock_now();
    queue->freed = 0;
    if (freed && now > freed)
        queue->since += now - freed;
}

HOT void lock_was_taken(uintptr_t lock, uintptr_t call)
{
    struct thread *thread = thread_in_library_call();
    struct trace_holds *holds;
    uint32_t count;
    if (lock_has_waiters(lock))
        queue_skip_free_time(queue_of(lock));
    if (UNLIKELY(!thread))
        return;
    holds = thread->waits.holds;
    if (UNLIKELY(!holds || holds->count >= TRACE_HOLDS_MOST) && !holds_make_room(thread))
        return;
    holds = thread->waits.holds;
    count = holds->count;
    holds->held[count].lock = lock;
    holds->held[count].call = call;
    PUBLISH(holds->count, count + 1);
}

OUT_OF_LINE uintptr_t holds_take_out(struct trace_holds *holds, uintptr_t lock)
{
    uint32_t index = holds->count;
    while (index-- > 0) {
        uintptr_t call = (uintptr_t)holds->held[index].call;
        if (holds->held[index].lock == lock) {
            holds_remove(holds, index);
            return call;
        }
    }
    return 0;
}

/* Before a release. Returns where the lock was taken, or 0. */
HOT uintptr_t lock_is_given_up(uintptr_t lock)
{
    struct thread *thread = thread_in_library_call();
    struct trace_holds *holds = LIKELY(thread) ? thread->waits.holds : NULL;
    uint32_t last;
    if (UNLIKELY(!holds))
        return 0;
    last = holds->count - 1;
    if (UNLIKELY(last >= TRACE_HOLDS_MOST || holds->held[last].lock != lock))
        return holds_take_out(holds, lock);
    holds->count = last;
    return (uintptr_t)holds->held[last].call;
}

struct release {
    uintptr_t lock, taken_at;
    uint64_t since, time;
};

/* For a lock with waiters, before it is released. False if the release is not to be recorded. */
INTERNAL bool release_begin(struct release *release, uintptr_t lock, uintptr_t taken_at)
{
    struct lock_queue *queue = queue_of(lock);
    release->lock = lock;
    release->taken_at = taken_at;
    release->since = queue->since;
    queue->freed = release->time = clock_now();
    if (release->time < release->since + shortest_wait() || !is_recording())
        return false;
    queue->since = release->time;
    return !is_own_call(this_thread);
}

/* Whether the thread can record something outside a hook. Needs a guard. */
INTERNAL bool thread_takes_operation(struct thread *thread, uint64_t time)
{
    return !thread->busy && !thread->muted && !pending_count(thread) && !handover_is_due(thread) &&
           (thread_is_open(thread) || record_open(thread, time)) && !thread->totals;
}

/* Writes an operation of two numbers and a text. Needs a guard. */
INTERNAL void events_describe_wait(struct thread *thread, enum trace_operation type,
                                   uint64_t address, uint64_t number, const char *text,
                                   uint64_t time)
{
    enum {
        BEFORE_TEXT = 5
    };
    uint32_t operands[BEFORE_TEXT + OBJECT_TEXT_MOST / EVENT_SIZE];
    memset(operands, 0, sizeof operands);
    operands[0] = (uint32_t)address;
    operands[1] = (uint32_t)(address >> 32);
    operands[2] = (uint32_t)number;
    operands[3] = (uint32_t)(number >> 32);
    operands[4] = (uint32_t)strnlen(text, OBJECT_TEXT_MOST);
    memcpy(operands + BEFORE_TEXT, text, operands[4]);
    events_operation(thread, type, operands,
                     BEFORE_TEXT + (operands[4] + EVENT_SIZE - 1) / EVENT_SIZE, time);
}

INTERNAL void release_record(void *argument)
{
    const struct release *release = argument;
    struct thread *thread = thread_acquire();
    uint64_t fields[3];
    uint32_t operands[2 * COUNT_OF(fields)];
    size_t i;
    if (!thread)
        return;
    fields[0] = release->lock;
    fields[1] = release->taken_at;
    fields[2] = release->time - release->since;
    for (i = 0; i < COUNT_OF(operands); i++)
        operands[i] = (uint32_t)(fields[i / 2] >> i % 2 * 32);
    address_mention(release->taken_at, true);
    if (thread_takes_operation(thread, release->time))
        events_operation(thread, TRACE_OP_RELEASE, operands, COUNT_OF(operands), release->time);
    thread_release(thread);
}

/* For a release that the caller does not make itself. Returns where the lock was taken, or 0. */
INTERNAL uintptr_t lock_released_now(uintptr_t lock)
{
    uintptr_t taken_at = lock_is_given_up(lock);
    struct release release;
    if (lock_has_waiters(lock) && release_begin(&release, lock, taken_at))
        guard_run(release_record, &release);
    return taken_at;
}

INTERNAL void queue_join(uintptr_t lock, uint64_t time)
{
    struct lock_queue *queue = queue_of(lock);
    if (!LOAD(queue->length) || LOAD(queue->lock) != lock) {
        queue->since = time;
        queue->freed = 0;
        PUBLISH(queue->lock, lock);
    }
    __atomic_fetch_add(&queue->length, 1, __ATOMIC_SEQ_CST);
}

/* A fork child begins with empty queues. */
INTERNAL void queue_leave(uintptr_t lock)
{
    if (LOAD(queue_of(lock)->length))
        __atomic_fetch_sub(&queue_of(lock)->length, 1, __ATOMIC_SEQ_CST);
}

#endif
