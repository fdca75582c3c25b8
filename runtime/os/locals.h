/* The few words that each thread has for itself. A hook must reach them without a call that may
 * allocate, which rules out ordinary thread-local variables in a library. Static ones would do, but
 * the loader has room for only a few hundred bytes of them in all plugins together, and a plugin's
 * own variables would count too. So only a copy that is known to be in a program uses them.
 *
 * The others share pthread keys. glibc keeps the values of its first keys at fixed offsets from the
 * thread pointer, and where those are found a word is read in place. */
#ifndef CALLSIGHT_OS_LOCALS_H
#define CALLSIGHT_OS_LOCALS_H

#include "../core/state.h"

#if defined(__x86_64__) && defined(__LP64__)
#define READ_THREAD_POINTER "mov %%fs:0, %0"
#elif defined(__aarch64__)
#define READ_THREAD_POINTER "mrs %0, tpidr_el0"
#endif

/* 0 where it is not known how to read it. */
HOT uintptr_t thread_pointer(void)
{
    uintptr_t pointer = 0;
#ifdef READ_THREAD_POINTER
    __asm__(READ_THREAD_POINTER : "=r"(pointer));
#endif
    return pointer;
}

#ifdef CALLSIGHT_STATIC_TLS

static __thread uintptr_t locals[LOCAL_COUNT] __attribute__((tls_model("initial-exec")));

#define local_get(local) (locals[local] + 0)
#define local_get_fast local_get
#define local_set(local, value) ((void)(locals[local] = (uintptr_t)(value)))
#define local_offset(local)                                                                        \
    (thread_pointer() ? (intptr_t)((uintptr_t)&locals[local] - thread_pointer()) : 0)
#define locals_join() true
#define LOCALS_OUTLIVE_THREADS false

#else

/* libc clears keys while a thread ends. What is set after that is still there for the next thread
 * on the same stack. */
#define LOCALS_OUTLIVE_THREADS true

static struct local_keys local_keys;

/* The offset of a word from the thread pointer, for reading only, or 0 if it has none. */
#define local_offset(local) (local_keys.offsets[local])

HOT uintptr_t local_in_place(enum local local)
{
    return *(const volatile uintptr_t *)(thread_pointer() + (uintptr_t)local_offset(local));
}

HOT uintptr_t local_get(enum local local)
{
    if (LIKELY(local_offset(local)))
        return local_in_place(local);
    return local_keys.exist ? (uintptr_t)pthread_getspecific(local_keys.keys[local]) : 0;
}

HOT void local_set(enum local local, uintptr_t value)
{
    if (local_keys.exist)
        pthread_setspecific(local_keys.keys[local], (void *)value);
}

#if defined(__GLIBC__) && defined(READ_THREAD_POINTER)

/* For the fast path, which a call would make dearer even if it were never made. May give 0. */
#define local_get_fast(local) (LIKELY(local_offset(local)) ? local_in_place(local) : 0)

enum {
    KEYS_IN_DESCRIPTOR = 32,
    DESCRIPTOR_WORDS_SEARCHED = 176
};

/* Before its value, glibc keeps a count that is 1 for the first use of a key. Other threads may
 * still hold values from an earlier use, so such a key is not read in place. */
INTERNAL intptr_t key_offset(pthread_key_t key)
{
    const volatile uintptr_t *words = (const uintptr_t *)pthread_self();
    intptr_t offset = 0;
    size_t i;
    pthread_setspecific(key, &local_keys);
    for (i = 1; i < DESCRIPTOR_WORDS_SEARCHED; i++)
        if (words[i] == (uintptr_t)&local_keys && words[i - 1] == 1)
            offset = (intptr_t)((uintptr_t)&words[i] - thread_pointer());
    pthread_setspecific(key, NULL);
    return offset;
}

#else

#define local_get_fast local_get
#define KEYS_IN_DESCRIPTOR 0
#define key_offset(key) 0

#endif

/* Holds on to a used key while it asks for the next. */
INTERNAL bool local_key_create(pthread_key_t *key, intptr_t *offset)
{
    pthread_key_t used;
    if (pthread_key_create(key, NULL) != 0)
        return false;
    used = *key;
    *offset = key_offset(used);
    if (!*offset && (int)used + 1 < KEYS_IN_DESCRIPTOR && local_key_create(key, offset))
        pthread_key_delete(used);
    return true;
}

/* False if the process has no keys left. Needs a guard and the lock. */
INTERNAL bool locals_join(void)
{
    struct local_keys *shared = &PROCESS->local_keys;
    size_t i;
    for (i = 0; i < LOCAL_COUNT && !shared->exist; i++)
        if (!local_key_create(&shared->keys[i], &shared->offsets[i]))
            return false;
    shared->exist = true;
    local_keys = *shared;
    local_set(LOCAL_IS_GUARDED, true); /* the guard was entered before there was a key for it */
    return true;
}

#endif

/* NULL until thread_attach. */
#define this_thread ((struct thread *)local_get(LOCAL_THREAD))

#endif
