/* The names that a program gives to zones, plots and sets of frames, and its application info.
 * They are copied and interned by their fields. A label belongs to the process, so its number holds
 * in fork children and for later viewers; each trace gets its fact when it first needs it.
 * Threads read the table without the lock. */
#ifndef CALLSIGHT_FEATURES_MARKS_LABELS_H
#define CALLSIGHT_FEATURES_MARKS_LABELS_H

#include "../../sinks/store.h"

#define CUT_MARK "\xe2\x80\xa6"
#define SIZE_UNTIL_NUL ((size_t)-1)
#define LABEL_ARENA (64 * KILOBYTE)

enum {
    CUT_MARK_SIZE = sizeof CUT_MARK - 1,
    NAME_MOST = 512,
    LABELS_MOST = 32768,
    LABEL_BUCKETS = 8192,
    LABEL_FIELDS = 3,
    LOCATION_CACHE_BITS = 12,
    WRAPPERS_MOST = 16
};

enum label_kind {
    LABEL_ZONE,
    LABEL_PLOT,
    LABEL_FRAMES,
    LABEL_APP_INFO,
    LABEL_THREAD,
    LABEL_KINDS
};

/* The part of a text that is kept. */
struct clip {
    const char *bytes;
    uint32_t size;
    bool is_cut;
};

struct label_key {
    enum label_kind kind;
    uint32_t line, color;
    struct clip fields[LABEL_FIELDS]; /* name, function and file */
};

struct label {
    struct site site; /* first, so that a frame leads to its label; a series has its id here */
    uint32_t image;   /* the process image whose trace has its fact */
    uint32_t number, hash;
    struct label *next;
    struct label_key key;                  /* its fields lie in `text` */
    const char *seen_function, *seen_file; /* the pointers of the last location that matched */
    struct trace_series series;
    uint64_t frame_start; /* totals modes: when the current frame of this set began, or 0 */
    uint32_t text_size;
    char text[4]; /* as in the fact: the fields and an empty module name, each terminated */
};

struct labels {
    uint32_t count;
    char *next, *end;
    struct label *others[LABEL_KINDS]; /* these stand in for what does not fit */
    uintptr_t wrappers[WRAPPERS_MOST]; /* see zone_frames.h */
    struct label *by_location[1 << LOCATION_CACHE_BITS];
    struct label *buckets[LABEL_BUCKETS];
    struct label *by_number[LABELS_MOST + LABEL_KINDS + 1];
};

/* At most `most` bytes, with the mark of a cut, which never falls inside a UTF-8 character. */
INTERNAL struct clip clip_text(const char *bytes, size_t size, size_t most)
{
    struct clip clip;
    int backed;
    clip.bytes = bytes ? bytes : "";
    if (!bytes || size == SIZE_UNTIL_NUL)
        size = strnlen(clip.bytes, most + 1);
    clip.is_cut = size > most;
    clip.size = (uint32_t)(clip.is_cut ? most - CUT_MARK_SIZE : size);
    for (backed = 0; clip.is_cut && backed < 3 && (clip.bytes[clip.size] & 0xC0) == 0x80; backed++)
        clip.size--;
    return clip;
}

HOT uint32_t clip_stored_size(struct clip clip)
{
    return clip.size + (clip.is_cut ? CUT_MARK_SIZE : 0);
}

INTERNAL void clip_copy(char *target, struct clip clip)
{
    memcpy(target, clip.bytes, clip.size);
    if (clip.is_cut)
        memcpy(target + clip.size, CUT_MARK, CUT_MARK_SIZE);
}

/* A fact's strings end at a NUL, so one inside a name is stored as a space. */
INTERNAL bool clip_equals_stored(struct clip clip, struct clip stored)
{
    uint32_t i;
    if (clip.size != stored.size || clip.is_cut != stored.is_cut)
        return false;
    if (memcmp(clip.bytes, stored.bytes, clip.size) == 0)
        return true;
    for (i = 0; i < clip.size; i++)
        if ((clip.bytes[i] ? clip.bytes[i] : ' ') != stored.bytes[i])
            return false;
    return true;
}

INTERNAL struct label_key label_key_of(enum label_kind kind, const char *name, size_t size)
{
    struct label_key key;
    key.kind = kind;
    key.line = key.color = 0;
    key.fields[0] = clip_text(name, size, kind == LABEL_APP_INFO ? TRACE_TEXT_MAX : NAME_MOST);
    key.fields[1] = key.fields[2] = clip_text(NULL, 0, 0);
    return key;
}

/* Of the name and the line alone: paths are long, and seldom all that differs. */
INTERNAL uint32_t label_hash(const struct label_key *key)
{
    const struct clip *name = &key->fields[key->fields[0].size ? 0 : 1];
    uint32_t hash = key->line * LABEL_KINDS + key->kind, i;
    for (i = 0; i < name->size; i++)
        hash = hash * 33 + (unsigned char)name->bytes[i];
    return hash * 0x9E3779B1U >> 12;
}

INTERNAL struct label *label_find(const struct label_key *key, uint32_t hash)
{
    struct labels *labels = LOAD(PROCESS->labels);
    struct label *label = labels ? LOAD(labels->buckets[hash % LABEL_BUCKETS]) : NULL;
    for (; label; label = label->next) {
        size_t same = 0;
        if (label->hash != hash || label->key.kind != key->kind || label->key.line != key->line ||
            label->key.color != key->color)
            continue;
        while (same < LABEL_FIELDS &&
               clip_equals_stored(key->fields[same], label->key.fields[same]))
            same++;
        if (same == LABEL_FIELDS)
            break;
    }
    return label;
}

HOT struct label *label_numbered(uint64_t number, enum label_kind kind)
{
    struct labels *labels = LOAD(PROCESS->labels);
    if (UNLIKELY(!labels || number - 1 >= LOAD(labels->count)))
        return NULL;
    return LIKELY(labels->by_number[number]->key.kind == kind) ? labels->by_number[number] : NULL;
}

/* Not from memory_take, whose memory goes with the image. Needs the lock. */
INTERNAL struct label *label_allocate(struct labels *labels, size_t text_size)
{
    size_t size = ROUND_UP(sizeof(struct label) + text_size, 8);
    if ((uintptr_t)labels->next + size > (uintptr_t)labels->end ||
        (uintptr_t)labels->end - (uintptr_t)labels->next > LABEL_ARENA) {
        char *arena = memory_map(LABEL_ARENA);
        if (!arena)
            return NULL;
        labels->next = arena;
        labels->end = arena + LABEL_ARENA;
    }
    labels->next += size;
    return (struct label *)(void *)(labels->next - size);
}

INTERNAL void label_copy_fields(struct label *label)
{
    char *text = label->text;
    size_t field, i;
    for (field = 0; field < LABEL_FIELDS; field++) {
        struct clip *clip = &label->key.fields[field];
        clip_copy(text, *clip);
        for (i = 0; i < clip->size; i++)
            if (!text[i])
                text[i] = ' ';
        clip->bytes = text;
        text += clip_stored_size(*clip) + 1;
    }
}

/* Needs the lock. */
INTERNAL struct label *label_create(struct labels *labels, const struct label_key *key)
{
    uint32_t text_size = LABEL_FIELDS + 1, i;
    struct label *label;
    for (i = 0; i < LABEL_FIELDS; i++)
        text_size += clip_stored_size(key->fields[i]);
    if ((label = label_allocate(labels, text_size)) == NULL)
        return NULL;
    label->key = *key;
    label->text_size = text_size;
    label_copy_fields(label);
    label->site.function = (uintptr_t)label;
    label->series.kind = key->kind == LABEL_FRAMES ? TRACE_SERIES_FRAMES : TRACE_SERIES_PLOT;
    label->series.flags = key->kind == LABEL_PLOT ? TRACE_PLOT_FILL : 0;
    label->hash = label_hash(key);
    label->number = labels->count + 1;
    labels->by_number[label->number] = label;
    PUBLISH(labels->count, label->number);
    label->next = labels->buckets[label->hash % LABEL_BUCKETS];
    PUBLISH(labels->buckets[label->hash % LABEL_BUCKETS], label);
    return label;
}

/* Needs the lock. */
INTERNAL struct label *label_for_others(struct labels *labels, enum label_kind kind)
{
    struct label_key key = label_key_of(kind, "(other names)", SIZE_UNTIL_NUL);
    if (labels->others[kind])
        return labels->others[kind];
    if (is_recording())
        notice_add(TRACE_NOTICE_TEXT, 0,
                   "marks have more than 32768 names, and the rest count as (other names); put "
                   "what varies in a zone's text or value");
    PUBLISH(labels->others[kind], label_create(labels, &key));
    return labels->others[kind];
}

/* NULL without memory. Takes a guard and the lock, if the label is new. */
OUT_OF_LINE struct label *label_intern(const struct label_key *key)
{
    uint32_t hash = label_hash(key);
    struct label *label = label_find(key, hash);
    struct labels *labels = LOAD(PROCESS->labels);
    struct guard guard;
    if (label || (labels && (label = LOAD(labels->others[key->kind])) != NULL) ||
        is_own_call(this_thread))
        return label;
    guard_enter(&guard);
    lock();
    if (!PROCESS->labels)
        PUBLISH(PROCESS->labels, (struct labels *)memory_map(sizeof *labels));
    labels = PROCESS->labels;
    if (labels && (label = label_find(key, hash)) == NULL)
        label = labels->count < LABELS_MOST ? label_create(labels, key)
                                            : label_for_others(labels, key->kind);
    unlock();
    guard_leave(&guard);
    return label;
}

HOT bool label_is_stored(const struct label *label)
{
    return LOAD(label->image) == PROCESS->image_number;
}

INTERNAL void label_store_zone(struct label *label)
{
    struct trace_named_site fact;
    struct site *site = &label->site;
    fact.id = site->function_id = site->id = ++IMAGE->site_count;
    fact.flags = TRACE_SITE_ZONE;
    fact.line = label->key.line;
    fact.color = label->key.color;
    site->word = site->id < TRACE_SHORT_SITES ? site->id << TRACE_DELTA_BITS : 0;
    fact_add(TRACE_FACT_NAMED_SITE, &fact, sizeof fact, label->text, label->text_size);
}

/* Also after a change of style, since the later fact replaces the earlier. Needs the lock. */
INTERNAL void label_store_series(struct label *label)
{
    if (!label_is_stored(label)) {
        bool is_main_set = label->key.kind == LABEL_FRAMES && !label->text[0];
        label->site.function_id = label->series.id = is_main_set ? 0 : ++IMAGE->series_count;
        label->frame_start = 0;
    }
    if (label->series.id)
        fact_add(TRACE_FACT_SERIES, &label->series, sizeof label->series, label->text,
                 label->text_size);
}

/* Gives this trace the label's fact, if it lacks it. Needs the lock. */
INTERNAL void label_store(struct label *label)
{
    static const struct trace_record bare = {0, 0};
    if (label_is_stored(label))
        return;
    if (label->key.kind == LABEL_ZONE)
        label_store_zone(label);
    else if (label->key.kind == LABEL_APP_INFO)
        fact_add(TRACE_FACT_APP_INFO, &bare, sizeof bare, label->text, label->text_size);
    else
        label_store_series(label);
    PUBLISH(label->image, PROCESS->image_number);
}

/* A zone's site, made valid in this trace. Needs the lock. */
INTERNAL struct site *label_site(const struct site *site)
{
    struct label *label = (struct label *)site->function;
    if (!label)
        return &PROCESS->no_site;
    label_store(label);
    return &label->site;
}

/* A new trace gets all that the program has said of itself, in order. Needs the lock. */
INTERNAL void labels_store_app_info(void)
{
    const struct labels *labels = PROCESS->labels;
    uint32_t number;
    for (number = 1; labels && number <= labels->count; number++)
        if (labels->by_number[number]->key.kind == LABEL_APP_INFO)
            label_store(labels->by_number[number]);
}

INTERNAL void thread_give_name(struct thread *thread, const char *name)
{
    struct clip clip = clip_text(name, SIZE_UNTIL_NUL, sizeof thread->given_name - 1);
    memset(thread->given_name, 0, sizeof thread->given_name);
    clip_copy(thread->given_name, clip);
    local_set(LOCAL_NAME_LABEL, 0);
}

/* The calling thread's name, in a buffer as large as that of its fact. */
INTERNAL void thread_shown_name(struct thread *thread, char *name)
{
    if (local_get(LOCAL_NAME_LABEL))
        thread_give_name(thread, PROCESS->labels->by_number[local_get(LOCAL_NAME_LABEL)]->text);
    memcpy(name, thread->given_name, sizeof thread->given_name);
    if (!name[0])
        memcpy(name, thread->name, sizeof thread->name);
}

#endif
