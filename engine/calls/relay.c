#include "engine/calls/relay.h"

#include <pthread.h>
#include <sched.h>

/* Parcels are large enough that waking a thread costs little beside them. */
enum {
    PARCEL_STEPS = 16384,
    PARCEL_TEXT_BYTES = 1 << 18,
    PARCEL_COUNT = 16
};

typedef struct {
    ThreadId thread;
    size_t step_count, mark_count;
} PackedBatch;

/* Batches copied end to end. Mark text is packed in the order of the marks. */
typedef struct {
    ARRAY(PackedBatch) batches;
    ARRAY(CallStep) steps;
    ARRAY(Mark) marks;
    Text text;
} Parcel;

typedef struct {
    Relay *relay;
    CallSink sink;
    pthread_t thread;
    bool has_thread;
    uint64_t parcels_taken;
} Receiver;

struct Relay {
    ARRAY(Receiver) receivers;
    Parcel parcels[PARCEL_COUNT];
    bool has_started_threads;

    pthread_mutex_t lock; /* guards the two below and parcels_taken */
    uint64_t parcels_sent;
    bool is_draining;
    pthread_cond_t parcel_sent, room_made;
};

Relay *relay_create(void)
{
    Relay *relay = NEW(Relay);
    pthread_mutex_init(&relay->lock, NULL);
    pthread_cond_init(&relay->parcel_sent, NULL);
    pthread_cond_init(&relay->room_made, NULL);
    return relay;
}

void relay_free(Relay *relay)
{
    if (!relay)
        return;
    for (Parcel *parcel = relay->parcels; parcel < relay->parcels + PARCEL_COUNT; parcel++) {
        ARRAY_FREE(&parcel->batches);
        ARRAY_FREE(&parcel->steps);
        ARRAY_FREE(&parcel->marks);
        text_free(&parcel->text);
    }
    ARRAY_FREE(&relay->receivers);
    pthread_mutex_destroy(&relay->lock);
    pthread_cond_destroy(&relay->parcel_sent);
    pthread_cond_destroy(&relay->room_made);
    free(relay);
}

void relay_add_sink(Relay *relay, CallSink sink)
{
    ARRAY_PUSH(&relay->receivers, (Receiver){.relay = relay, .sink = sink});
}

static void deliver(const Parcel *parcel, CallSink sink)
{
    StepBatch batch = {.steps = parcel->steps.items, .marks = parcel->marks.items};
    ARRAY_EACH(packed, &parcel->batches) {
        batch = (StepBatch){packed->thread, batch.steps + batch.count, packed->step_count,
                            batch.marks + batch.mark_count, packed->mark_count};
        sink.steps(sink.context, &batch);
    }
}

static void *receive(void *context)
{
    Receiver *receiver = context;
    Relay *relay = receiver->relay;
    pthread_mutex_lock(&relay->lock);
    while (receiver->parcels_taken < relay->parcels_sent || !relay->is_draining) {
        if (receiver->parcels_taken == relay->parcels_sent) {
            pthread_cond_wait(&relay->parcel_sent, &relay->lock);
            continue;
        }
        pthread_mutex_unlock(&relay->lock);
        deliver(&relay->parcels[receiver->parcels_taken % PARCEL_COUNT], receiver->sink);
        pthread_mutex_lock(&relay->lock);
        /* Each side wakes the other for several parcels at once. */
        if (relay->parcels_sent - ++receiver->parcels_taken == PARCEL_COUNT / 2)
            pthread_cond_signal(&relay->room_made);
    }
    pthread_mutex_unlock(&relay->lock);
    return NULL;
}

static void start_threads(Relay *relay)
{
    cpu_set_t cores;
    bool has_one_core = sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1;
    relay->has_started_threads = true;
    relay->is_draining = false;
    ARRAY_EACH(receiver, &relay->receivers) {
        receiver->parcels_taken = relay->parcels_sent;
        receiver->has_thread =
            !has_one_core && pthread_create(&receiver->thread, NULL, receive, receiver) == 0;
    }
}

static uint64_t longest_backlog(const Relay *relay)
{
    uint64_t longest = 0;
    ARRAY_EACH(receiver, &relay->receivers)
        if (receiver->has_thread)
            longest = MAX(longest, relay->parcels_sent - receiver->parcels_taken);
    return longest;
}

static Parcel *open_parcel(Relay *relay)
{
    return &relay->parcels[relay->parcels_sent % PARCEL_COUNT];
}

static void send_parcel(Relay *relay)
{
    Parcel *parcel = open_parcel(relay);
    const char *text = text_string(&parcel->text);
    ARRAY_EACH(mark, &parcel->marks) {
        mark->text = text;
        text += mark->text_length;
    }
    ARRAY_EACH(receiver, &relay->receivers)
        if (!receiver->has_thread)
            deliver(parcel, receiver->sink);

    pthread_mutex_lock(&relay->lock);
    relay->parcels_sent++;
    if (relay->parcels_sent % (PARCEL_COUNT / 4) == 0)
        pthread_cond_broadcast(&relay->parcel_sent);
    while (longest_backlog(relay) == PARCEL_COUNT)
        pthread_cond_wait(&relay->room_made, &relay->lock);
    pthread_mutex_unlock(&relay->lock);

    parcel = open_parcel(relay);
    parcel->batches.count = parcel->steps.count = parcel->marks.count = 0;
    text_truncate(&parcel->text, 0);
}

static void relay_steps(void *context, const StepBatch *batch)
{
    Relay *relay = context;
    Parcel *parcel = open_parcel(relay);
    ARRAY_PUSH(&parcel->batches, (PackedBatch){batch->thread, batch->count, batch->mark_count});
    ARRAY_RESERVE(&parcel->steps, parcel->steps.count + batch->count);
    memcpy(parcel->steps.items + parcel->steps.count, batch->steps,
           batch->count * sizeof *batch->steps);
    parcel->steps.count += batch->count;
    ARRAY_RESERVE(&parcel->marks, parcel->marks.count + batch->mark_count);
    for (size_t i = 0; i < batch->mark_count; i++) {
        ARRAY_PUSH(&parcel->marks, batch->marks[i]);
        text_add_bytes(&parcel->text, batch->marks[i].text, batch->marks[i].text_length);
    }
    /* A mark takes the room of four steps. */
    if (parcel->steps.count + 4 * parcel->marks.count < PARCEL_STEPS &&
        parcel->text.length < PARCEL_TEXT_BYTES)
        return;
    if (!relay->has_started_threads)
        start_threads(relay);
    send_parcel(relay);
}

void relay_drain(Relay *relay)
{
    if (open_parcel(relay)->batches.count)
        send_parcel(relay);
    pthread_mutex_lock(&relay->lock);
    relay->is_draining = true;
    pthread_cond_broadcast(&relay->parcel_sent);
    pthread_mutex_unlock(&relay->lock);
    ARRAY_EACH(receiver, &relay->receivers) {
        if (receiver->has_thread)
            pthread_join(receiver->thread, NULL);
        receiver->has_thread = false;
    }
    relay->has_started_threads = false;
}

static void relay_totals(void *context, const ThreadTotals *totals)
{
    Relay *relay = context;
    relay_drain(relay);
    ARRAY_EACH(receiver, &relay->receivers)
        if (receiver->sink.totals)
            receiver->sink.totals(receiver->sink.context, totals);
}

CallSink relay_sink(Relay *relay)
{
    return (CallSink){relay, relay_steps, relay_totals};
}
