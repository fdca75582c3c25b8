/* The runtime's data. A process may hold several copies of the code, one in each instrumented
 * binary, and they all work on one `struct process`. It lives in anonymous memory and never points
 * into a copy, because any library may be unloaded. */
#ifndef CALLSIGHT_CORE_STATE_H
#define CALLSIGHT_CORE_STATE_H

#include "../features/governor/state.h"
#include "../features/recorder/state.h"
#include "../features/sampling/state.h"
#include "../features/waits/state.h"
#include "../os/system.h"

enum {
    SITE_BUCKET_BITS = 16,
    BUFFER_CLASSES = 3,
    MEMORY_CLASSES = 32,
    GIVEN_NAME_SIZE = 40,
    THREAD_NAME_SIZE = 16
};

struct module {
    struct module *next;
    uintptr_t start, end, bias;
    uint64_t identity;
    struct trace_module fact;
    char *path;
    uint32_t image;          /* the process image whose trace has its fact */
    bool closed;             /* being unloaded or gone, so its addresses prove nothing */
    bool has_runtime;        /* its own copy says when it is loaded and unloaded */
    bool watched;            /* libc will say when it is unloaded */
    uint64_t loads_at_close; /* the loader's count of loads when it was closed */
};

enum site_flag {
    SITE_BINARY = 1,       /* entered through __fentry__ */
    SITE_EXACT_SLOT = 2,   /* slot_offset is the real slot, not perhaps a stale copy */
    SITE_FRAME_RECORD = 4, /* the slot is beside a link to the caller's frame */
    SITE_NO_SLOT = 8,      /* the return address is nowhere on the stack */
    SITE_STARTS_STACK = 16,
    SITE_DIRECT = 32,        /* the caller names the function in its call instruction */
    SITE_TRIGGERS = 1 << 12, /* named by TRACE_TRIGGER */
    SITE_TIMED = 1 << 13,    /* named by TRACE_SLOWER_THAN */
    SITE_COUNTED = 1 << 14,  /* named by the counter map */
    SITE_PROBED = 1 << 15,   /* its arguments are recorded */
    SITE_GOVERNED = 1 << 16, /* it has `governed` */
    SITE_ALWAYS_TIMED = 1 << 17,
    SITE_PATCHED = 1 << 28,
    SITE_HAS_NO_EXITS = 1 << 29, /* its exits could not be patched, so it can only be counted */
    SITE_SKIPPED = 64,
    SITE_WANTED = 128, /* named by TRACE_ONLY */
    /* The flags that observers ask for. Each keeps the site's enters off the fast path. */
    SITE_OBSERVED = SITE_TRIGGERS | SITE_TIMED | SITE_COUNTED | SITE_PROBED
};

/* One hook call, reached from one return address. */
struct site {
    uintptr_t match; /* `hook`, or 0 while a module of the site is closed */
    uintptr_t call;
    uintptr_t function;
    struct site *next;
    uintptr_t host;       /* if it is inlined: the function that it was inlined into */
    uint32_t word;        /* its enter event; 0 keeps it off the fast path */
    uint32_t slot_offset; /* from the stack pointer to the saved return address */
    uint32_t function_id; /* the same for all sites of a function; totals modes only */
    uint32_t flags;
    uint32_t id;
    uint32_t limit; /* if it is timed: which time limit it has */
    uintptr_t hook;
    uintptr_t entry;      /* the address of the function */
    uintptr_t entry_hook; /* the hook of the function that owns the machine frame */
    struct module *module, *call_module;
    struct counted_function *counted;
    const struct trace_probed_function *probed;
    struct governed *governed;
    const char *library_name; /* of a wait; the copy that it lies in is never unloaded */
    struct site *older;
};

/* Any flag keeps a frame's exit off the fast path. */
enum frame_flag {
    FRAME_BASE = 1,   /* the placeholder under a stack's first call */
    FRAME_SILENT = 2, /* followed but not recorded */
    FRAME_MUTED = 4,  /* silent only because of its thread's name */
    FRAME_WANTED = 8, /* in or under a function of TRACE_ONLY */
    FRAME_ON_SIGNAL_STACK = 16,
    FRAME_INHERITED = 32,
    FRAME_TAIL_CALLING = 1 << 8, /* it has jumped to `tail_target`, and ends with that */
    FRAME_TAIL_CALLED = 1 << 9,  /* that function: it has the key of the frame under it */
    FRAME_ZONE = 1 << 20,
    FRAME_ZONE_ENDED = 1 << 21, /* it waits for the calls above it to return */
    FRAME_OVER_ENDED = 1 << 22, /* one of those calls */
    FRAME_HAS_VALUE = 1 << 23,
    FRAME_WRAPPER = 1 << 24, /* its call was ended where a zone began */
    FRAME_WATCHED = 1 << 16, /* by the governor, and `value` is its start */
    FRAME_COUNTED = 1 << 14,
    FRAME_PROBED = 1 << 15, /* its result is recorded */
    FRAME_TIMED = 1 << 12,  /* it has a time limit, and `earlier` is its start */
    FRAME_SKIPPED = 64,     /* in or under a function of TRACE_SKIP */
    FRAME_UNUSUAL = 128     /* totals modes: it was resumed, or the tree had no room for it */
};

/* As a tail_target, any function: no later call from the same place can pass for it. */
#define TAIL_CALL_TO_ANY ((uintptr_t)1)

struct frame {
    uintptr_t key; /* see machine_frame_key; an inlined frame has its host's */
    uintptr_t sp;
    const uintptr_t *slot; /* holds site->call for as long as the call is alive */
    struct site *site;
    uint32_t flags;
    uint64_t earlier; /* its time so far while it is suspended; else, among events, its start */
    uint64_t value;   /* of a zone, with FRAME_HAS_VALUE */
    uintptr_t tail_target;
};

/* The shadow of a thread's own stack or of a coroutine's. */
struct stack {
    struct frame *frames; /* the first is the base */
    struct frame *top;    /* stale while it is current: see thread.top */
    size_t capacity;
    uintptr_t low, high; /* the addresses known to be its own */
    uint32_t id;
    bool has_moved; /* another thread has run it since, so these frames are out of date */
    struct stack *next_spare;
    struct counted_call *counted; /* the innermost */
};

struct range {
    uintptr_t start, size;
};

/* What a hook was told, and then what was found out about it. */
struct event {
    uintptr_t function; /* binary hooks: the same as `hook` */
    uintptr_t call;
    uintptr_t hook;
    uintptr_t sp; /* binary hooks: the return slot */
    uintptr_t fp;
    bool is_exit;
    bool binary;
    uintptr_t tail_target; /* of an exit that is a jump to another function, if it says which */
    bool replayed;         /* it happened earlier, and the machine stack has moved on */
    bool is_untimed;       /* it is of a call that is only counted */
    struct site *site;
    uintptr_t key;
    const uintptr_t *slot;
    uint64_t time;             /* 0 until the clock is read */
    const uint64_t *registers; /* the program's, while arguments are recorded; or NULL */
};

struct segment {
    struct segment *newer;
    struct lane *lane; /* the lane that is appending to it, if any */
    uint32_t tid, sequence;
    uint64_t size, events, inode;
    bool reserves; /* its file system writes faster into blocks that it has set aside */
};

/* A series of segment files. */
struct lane {
    struct segment *segment;
    uint32_t tid, next_sequence;
    uint32_t unused_room; /* of the next buffer, so that it ends on a boundary of the file */
};

/* Reasons why a thread's events must not take the fast path. */
enum detour {
    DETOUR_PENDING = 1,  /* a signal handler has left events */
    DETOUR_FORKED = 2,   /* its state is that of the parent process */
    DETOUR_CAREFUL = 4,  /* a filter, a cap or a slow clock needs to see each event */
    DETOUR_CLOSED = 8,   /* it has recorded nothing yet, and has nowhere to */
    DETOUR_JUMPED = 16,  /* it has called longjmp since its last event */
    DETOUR_CLONED = 128, /* a child of clone() has its memory, and so its thread-local storage */
    DETOUR_MOVED = 256,  /* another thread has taken over one of its coroutines */
    DETOUR_WATCHED = 64, /* the governor is looking at what it calls */
    DETOUR_PAUSED = 32   /* the recording has been paused since its last event */
};

struct thread {
    uintptr_t busy; /* while it is in a hook: the stack pointer of that hook's caller */
    uintptr_t detour;
    struct frame *top, *last_frame;
    uintptr_t floor; /* a key below this may be on another stack */
    struct totals *totals;
    struct trace_chunk *chunk;
    uint32_t used, limit; /* bytes of the chunk's payload */
    uint64_t time;        /* of the last event */
    struct frame *next_top;
    uint64_t checkup_time; /* when to look at its name and the clock's rate again */

    bool guarded; /* hooks now come from the runtime's own use of libc */
    struct stack own, *stack;
    struct stack **coroutines; /* ordered by address */
    size_t coroutine_count, coroutine_capacity;
    struct stack *spare_stacks;
    uint32_t stack_count;
    bool own_is_measured;
    uint64_t jump_time;        /* of its last longjmp or throw, where that is known */
    uintptr_t jump_landing;    /* the stack pointer after its last longjmp, or 0 */
    struct range signal_stack; /* only while a frame is on it */

    struct trace_chunk *pending;
    struct range pending_signal_stack;

    uint32_t sequence;
    uint32_t other_words; /* in this chunk: words that are not enters or exits */
    uint64_t written, written_at_restart;
    struct lane lane;
    struct ring *ring;
    uint64_t snapshot_ticks; /* that it has spent on snapshots */
    struct {
        bool dropped_last, found_full;
        uint32_t frees; /* the ring's count when it was found full */
    } stream;

    struct thread_sampling sampling;
    struct meter *meter;        /* from its first counted call */
    struct taken_values *taken; /* from its first call with arguments */
    struct governor_thread governor;
    struct waits_thread waits;
    uint32_t guard_count; /* how often it has been guarded */
    uint64_t guard_time;  /* when that last began, if stalls are recorded */

    struct trace_thread *fact;
    char name[THREAD_NAME_SIZE];
    char given_name[GIVEN_NAME_SIZE]; /* by a mark */
    const struct site *left_zone;     /* the last call that returned from under a zone */
    bool muted;
    uint32_t name_checks;
    uint64_t name_time, start_time;

    struct thread *next, *previous, *next_ended;
    pthread_t self;
    struct range clone_stacks; /* with DETOUR_CLONED: where those children may be */
    uint32_t tid, key_epoch;
    bool ended, is_past_destructors;
};

enum when_full {
    FULL_TOTALS,
    FULL_STOP,
    FULL_WRAP
};

struct settings {
    char directory[4096];
    enum trace_mode mode;
    enum trace_clock clock;
    uint64_t clock_frozen_at; /* in ticks, once the program has forbidden reading it */
    enum when_full when_full;
    uint64_t budget, segment_size, min_free, max_events, max_paths;
    const char *threads, *only, *skip;
    bool on_demand;
    struct trigger_settings triggers;
    struct governor_settings governor;
    const char *shm_name;
    uint32_t shm_slots;
};

enum gate {
    GATE_FORKED = 0,
    GATE_RECORDING = 1,
    GATE_STOPPED = 2,
    GATE_PAUSED = 3, /* by the program */
    GATE_WAITING = 4 /* for a viewer; there is no trace */
};

/* The kernel hands a fork child this memory zeroed, however it was forked. */
struct unforked {
    uint32_t gate;
    uint32_t lock;
    pthread_t lock_owner;
    bool was_copied;        /* always set, unless the kernel has wiped it */
    uint32_t sample_takers; /* handlers of the sampling timer that are running */
    struct site *sites[1 << SITE_BUCKET_BITS];
    struct lock_queue queues[1 << LOCK_QUEUE_BITS];
};

/* The process file. */
struct store {
    char name[256];
    uint64_t inode, size;
    char *next, *end; /* the free part of the newest extent */
    struct extent *extents;
    struct trace_chunk *facts; /* the chunk that takes new facts */
    bool has_no_files; /* so full buffers stay where they are, and new extents are in the annex */
};

/* What the program has forbidden itself; see os/sandbox.h. */
struct sandbox {
    struct call_filter *filters; /* the newest */
    bool began_unfiltered;
    char *memory; /* for when mmap is forbidden */
    size_t memory_size, memory_used;
};

/* See os/address_space.h. */
struct address_space {
    size_t limit; /* 0 if there is none */
    size_t taken;
};

/* See sinks/annex.h. */
struct annex {
    struct trace_annex *head; /* NULL without one */
    int fd;                   /* that was inherited, or -1 */
    char *latest;             /* the newest part that is mapped, and its position */
    uint32_t latest_at;
    char *whole; /* for when mremap is forbidden */
    size_t whole_size;
};

struct spare {
    struct spare *next;
    void *item;
};

struct memory {
    char *next, *end;
    void *free[MEMORY_CLASSES];
};

/* What belongs to one trace, and starts afresh in a fork child. */
struct image {
    uint64_t id;
    uint32_t pid;
    struct memory memory;
    struct store store;
    struct trace_process *fact;
    struct trace_notice *stop_notice, *wrap_notice, *timeline_notice;
    uint64_t disk_used;
    bool has_no_room; /* a bound on space or a failure has stopped the capture */
    struct segment *oldest_segment, *newest_segment;
    struct lane leftovers;
    struct spare *spare_buffers[BUFFER_CLASSES];
    struct totals *spare_totals;
    struct thread *threads, *ended_threads;
    struct site *newest_site;
    uint32_t site_count, module_count, thread_count, series_count;
    uint32_t function_count, live_thread_count;
    uintptr_t event_count;
    uint64_t path_count;
    bool tree_is_full, totals_are_shared;
    bool timeline_has_ended; /* so each thread goes on in totals: see core/handover.h */
    bool has_coroutines, lacks_samples;
    uint32_t doubts; /* those that the trace has a notice of */
    struct recorder recorder;
    struct governor_image governor;
    struct waits_image waits;
    struct heap *heap;   /* NULL until memory is followed */
    uint32_t shm_number; /* of its process file, when it streams */
};

/* The words that each thread has for itself: see locals.h. */
enum local {
    LOCAL_THREAD,
    LOCAL_CELL, /* see cells.h */
    LOCAL_IS_GUARDED,
    LOCAL_UNSEEN_ZONES, /* begun while nothing recorded, and not yet ended */
    LOCAL_NAME_LABEL,   /* of a name that the thread was given while nothing recorded, or 0 */
    LOCAL_COUNT
};

struct local_keys {
    bool exist;
    pthread_key_t keys[LOCAL_COUNT];
    intptr_t offsets[LOCAL_COUNT]; /* of their values from the thread pointer, or 0 */
};

struct process {
    uint32_t layout; /* copies of different versions keep apart */
    struct unforked *unforked;
    struct settings settings;
    struct image image;
    uint32_t image_number;
    struct thread *parent_threads; /* in a fork child: one of them lives on */
    struct module *modules;
    struct side_stack *side_stacks;
    struct counters *counters;         /* NULL without a counter map */
    const struct trace_probes *probes; /* NULL unless arguments are recorded */
    struct sampling sampling;
    struct site no_site;
    uintptr_t context_return; /* where the first function of a makecontext stack returns to */
    uint64_t ticks_per_ms;
    uint32_t hook_ps;
    uint64_t stderr_device, stderr_inode;
    const char *command;
    uint32_t command_size;
    pthread_key_t key;     /* its destructor tells of a thread's end */
    const void *key_owner; /* the copy that holds that destructor */
    uint32_t key_epoch;
    struct local_keys local_keys;
    bool is_paused;
    bool watches_library_calls;   /* or has said why it cannot */
    bool records_stalls;          /* see TRACE_OP_STALL */
    uintptr_t allocation_wrapper; /* the function that stands in for every allocator */
    struct labels *labels;
    struct demand demand;
    struct governor governor;
    struct sandbox sandbox;
    struct address_space address_space;
    struct annex annex;
    uint64_t folder_inode; /* 0 if it is not known */
    /* In the trace of this process, or of the nearest ancestor that has one. */
    struct trace_notice *lost_child_notice, *escape_notice;
    struct trace_shm_ring *shm_ring;
    uint32_t shm_slots;
    uint64_t scratch[512]; /* a chunk that takes the events which have nowhere to go */
};

/* One comparison with COPY_OFF tells a hook which of three ways to go. */
enum copy_state {
    COPY_UNSTARTED = 0,
    COPY_STARTING = 1,
    COPY_OFF = 2,
    COPY_ON = 3
};

/* The bodies of the hooks for the mode in use. */
struct hooks {
    void (*binary_enter)(void);
    void (*binary_exit)(void);
    void (*source_enter)(uintptr_t function, uintptr_t call, uintptr_t hook, uintptr_t sp,
                         uintptr_t fp);
    void (*source_exit)(uintptr_t function, uintptr_t call, uintptr_t hook, uintptr_t sp,
                        uintptr_t fp);
};

enum vector_saving {
    VECTORS_UNUSED,
    VECTORS_FXSAVE,
    VECTORS_XSAVE
};

#if defined(__x86_64__) || defined(__i386__) || defined(__s390x__)
#define LARGEST_PAGE 4096
#else
#define LARGEST_PAGE 65536
#endif

/* This copy's own. Other copies read `process` through the ELF note. On demand, the first page is
 * the control segment, and so `state` is that of all copies. */
struct copy {
    union {
        uint32_t state;
        struct trace_control control;
        char page[LARGEST_PAGE];
    };
    uint32_t vectors;
    bool is_listening;
    struct process *process;
    struct unforked *unforked;
    struct hooks hooks;
    const struct hooks *hooks_by_stage[2]; /* before the timeline has ended, and after */
};

SEEN_BY_ASSEMBLY struct copy callsight_copy __attribute__((aligned(LARGEST_PAGE)));

#define PROCESS (callsight_copy.process)
#define IMAGE (&callsight_copy.process->image)
#define SETTINGS (&callsight_copy.process->settings)
#define PROCESS_LAYOUT ((uint32_t)(sizeof(struct process) << 16 | sizeof(struct thread) << 4 | 1))

HOT bool is_recording(void)
{
    return LOAD(callsight_copy.unforked->gate) == GATE_RECORDING;
}

HOT void *chunk_payload(struct trace_chunk *chunk)
{
    return chunk + 1;
}

HOT uint32_t chunk_capacity(const struct trace_chunk *chunk)
{
    return chunk->size - (uint32_t)sizeof *chunk;
}

#endif
