/* The functions of the C library that may wait, and what the program calls in their place. All
 * their arguments and results fit integer registers, so one signature serves them all. Each wrapper
 * calls the real function from its own frame, by which a sample's stack is known to be the
 * program's and not a hook's. */
#ifndef CALLSIGHT_FEATURES_WAITS_WRAPPERS_H
#define CALLSIGHT_FEATURES_WAITS_WRAPPERS_H

#include "crashes.h"
#include "waiting.h"

#ifdef MACHINE_HAS_IMPORTS

/* clang-format off */
#define WAITING_FUNCTIONS(SLEEPS, TRANSFERS, READS_STREAM, LOCKS, TRIES, UNLOCKS, AWAITS, OWN)     \
    SLEEPS(sleep, NONE, a) SLEEPS(usleep, NONE, a) SLEEPS(nanosleep, NONE, a)                      \
    SLEEPS(clock_nanosleep, NONE, a) SLEEPS(thrd_sleep, NONE, a) SLEEPS(pause, NONE, a)            \
    SLEEPS(sigsuspend, NONE, a) SLEEPS(sigwait, NONE, a) SLEEPS(sigwaitinfo, NONE, a)              \
    SLEEPS(sigtimedwait, NONE, a)                                                                  \
    SLEEPS(pthread_join, THREAD, a) SLEEPS(pthread_timedjoin_np, THREAD, a)                        \
    SLEEPS(thrd_join, THREAD, a) SLEEPS(pthread_barrier_wait, VARIABLE, a)                         \
    TRANSFERS(sem_wait, VARIABLE, a) TRANSFERS(sem_timedwait, VARIABLE, a)                         \
    TRANSFERS(sem_clockwait, VARIABLE, a)                                                          \
    OWN(wait) OWN(waitpid) OWN(wait3) OWN(wait4) OWN(waitid)                                       \
    OWN(system) OWN(pclose)                                                                        \
    TRANSFERS(poll, POLLED, a) TRANSFERS(ppoll, POLLED, a) TRANSFERS(__poll_chk, POLLED, a)        \
    TRANSFERS(select, NONE, a) TRANSFERS(pselect, NONE, a)                                         \
    TRANSFERS(epoll_wait, NONE, a) TRANSFERS(epoll_pwait, NONE, a)                                 \
    TRANSFERS(epoll_pwait2, NONE, a)                                                               \
    TRANSFERS(open, TEXT, a) TRANSFERS(open64, TEXT, a) TRANSFERS(openat, TEXT, b)                 \
    TRANSFERS(openat64, TEXT, b) TRANSFERS(getaddrinfo, TEXT, a)                                   \
    TRANSFERS(read, DESCRIPTOR, a) TRANSFERS(__read_chk, DESCRIPTOR, a)                            \
    TRANSFERS(readv, DESCRIPTOR, a) TRANSFERS(pread, DESCRIPTOR, a)                                \
    TRANSFERS(pread64, DESCRIPTOR, a) TRANSFERS(preadv, DESCRIPTOR, a)                             \
    TRANSFERS(preadv64, DESCRIPTOR, a) TRANSFERS(write, DESCRIPTOR, a)                             \
    TRANSFERS(writev, DESCRIPTOR, a) TRANSFERS(pwrite, DESCRIPTOR, a)                              \
    TRANSFERS(pwrite64, DESCRIPTOR, a) TRANSFERS(pwritev, DESCRIPTOR, a)                           \
    TRANSFERS(pwritev64, DESCRIPTOR, a) TRANSFERS(sendfile, DESCRIPTOR, a)                         \
    TRANSFERS(sendfile64, DESCRIPTOR, a) TRANSFERS(fsync, DESCRIPTOR, a)                           \
    TRANSFERS(fdatasync, DESCRIPTOR, a) TRANSFERS(msync, NONE, a) TRANSFERS(sync, NONE, a)         \
    TRANSFERS(flock, DESCRIPTOR, a) TRANSFERS(lockf, DESCRIPTOR, a)                                \
    TRANSFERS(lockf64, DESCRIPTOR, a)                                                              \
    TRANSFERS(accept, DESCRIPTOR, a) TRANSFERS(accept4, DESCRIPTOR, a)                             \
    TRANSFERS(connect, DESCRIPTOR, a) TRANSFERS(recv, DESCRIPTOR, a)                               \
    TRANSFERS(__recv_chk, DESCRIPTOR, a) TRANSFERS(recvfrom, DESCRIPTOR, a)                        \
    TRANSFERS(recvmsg, DESCRIPTOR, a) TRANSFERS(recvmmsg, DESCRIPTOR, a)                           \
    TRANSFERS(send, DESCRIPTOR, a) TRANSFERS(sendto, DESCRIPTOR, a)                                \
    TRANSFERS(sendmsg, DESCRIPTOR, a) TRANSFERS(sendmmsg, DESCRIPTOR, a)                           \
    TRANSFERS(__open_2, TEXT, a) TRANSFERS(__open64_2, TEXT, a) TRANSFERS(__openat_2, TEXT, b)     \
    TRANSFERS(__openat64_2, TEXT, b) TRANSFERS(__ppoll_chk, POLLED, a)                             \
    TRANSFERS(__pread_chk, DESCRIPTOR, a) TRANSFERS(__pread64_chk, DESCRIPTOR, a)                  \
    TRANSFERS(__recvfrom_chk, DESCRIPTOR, a) TRANSFERS(splice, DESCRIPTOR, a)                      \
    TRANSFERS(sync_file_range, DESCRIPTOR, a) TRANSFERS(syncfs, DESCRIPTOR, a)                     \
    TRANSFERS(eventfd_read, DESCRIPTOR, a) TRANSFERS(mq_receive, DESCRIPTOR, a)                    \
    TRANSFERS(mq_timedreceive, DESCRIPTOR, a) TRANSFERS(mq_send, DESCRIPTOR, a)                    \
    TRANSFERS(msgrcv, NONE, a) TRANSFERS(msgsnd, NONE, a) TRANSFERS(semop, NONE, a)                \
    SLEEPS(pthread_clockjoin_np, THREAD, a) OWN(syscall) OWN(pthread_once)                         \
    TRANSFERS(_IO_file_read, STREAM, a) TRANSFERS(_IO_file_write, STREAM, a)                       \
    READS_STREAM(fgets, c, 1) READS_STREAM(__fgets_chk, d, 1) READS_STREAM(getline, c, 1)          \
    READS_STREAM(getdelim, d, 1) READS_STREAM(__getdelim, d, 1)                                    \
    READS_STREAM(fread, d, (size_t)b * (size_t)c)                                                  \
    TRIES(pthread_mutex_trylock) TRIES(pthread_rwlock_tryrdlock) TRIES(pthread_rwlock_trywrlock)   \
    LOCKS(pthread_mutex_lock, pthread_mutex_trylock, false)                                        \
    LOCKS(pthread_mutex_timedlock, pthread_mutex_trylock, true)                                    \
    LOCKS(pthread_mutex_clocklock, pthread_mutex_trylock, true)                                    \
    LOCKS(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, false)                                  \
    LOCKS(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock, true)                              \
    LOCKS(pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock, true)                              \
    LOCKS(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, false)                                  \
    LOCKS(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock, true)                              \
    LOCKS(pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock, true)                              \
    TRIES(mtx_trylock) LOCKS(mtx_lock, mtx_trylock, false) LOCKS(mtx_timedlock, mtx_trylock, true) \
    UNLOCKS(pthread_mutex_unlock) UNLOCKS(pthread_rwlock_unlock) UNLOCKS(mtx_unlock)               \
    AWAITS(cnd_wait) AWAITS(cnd_timedwait)                                                         \
    AWAITS(pthread_cond_wait) AWAITS(pthread_cond_timedwait) AWAITS(pthread_cond_clockwait)
/* clang-format on */

#define EACH_WAITING_FUNCTION(ROW) WAITING_FUNCTIONS(ROW, ROW, ROW, ROW, ROW, ROW, ROW, ROW)

/* Names are pasted or quoted at once, since libc's headers make macros of some. */
#define WAITING_INDEX(name, ...) WAITING_##name,
enum {
    EACH_WAITING_FUNCTION(WAITING_INDEX) WAITING_COUNT
};

static struct import waiting_imports[WAITING_COUNT];

#define REGISTERS long a, long b, long c, long d, long e, long f
#define CALL_REAL(index) ((long (*)(long, ...))waiting_imports[index].real)(a, b, c, d, e, f)
#define CALL_REAL_ON(index, lock) ((int (*)(long))waiting_imports[index].real)(lock)

/* Leaves the result in wait.result. */
#define WATCH_CALL(index, object_kind, argument, busy)                                             \
    struct wait wait;                                                                              \
    LIBRARY_CALL(wait.from, &waiting_imports[index]);                                              \
    wait.kind = object_kind;                                                                       \
    wait.object = (uintptr_t)(argument);                                                           \
    wait.length = (uintptr_t)b;                                                                    \
    wait.may_be_busy = busy;                                                                       \
    wait.is_bounded =                                                                              \
        (index) == WAITING_pthread_timedjoin_np || (index) == WAITING_pthread_clockjoin_np;        \
    if (wait_begin(&wait)) {                                                                       \
        wait.result = CALL_REAL(index);                                                            \
        wait_end(&wait);                                                                           \
    } else                                                                                         \
        wait.result = CALL_REAL(index)

#define WATCH_WAIT(index, object_kind, argument, busy)                                             \
    WATCH_CALL(index, object_kind, argument, busy);                                                \
    return wait.result

#define DEFINE_SLEEP(name, kind, argument)                                                         \
    INTERNAL long watched_##name(REGISTERS)                                                        \
    {                                                                                              \
        WATCH_WAIT(WAITING_##name, OBJECT_##kind, argument, false);                                \
    }

#define DEFINE_TRANSFER(name, kind, argument)                                                      \
    INTERNAL long watched_##name(REGISTERS)                                                        \
    {                                                                                              \
        WATCH_WAIT(WAITING_##name, OBJECT_##kind, argument, true);                                 \
    }

/* The program may not ask for the child's status. */
#define DEFINE_REAP(name, status)                                                                  \
    INTERNAL long watched_##name(REGISTERS)                                                        \
    {                                                                                              \
        int own_status;                                                                            \
        long asked = status = status ? status : (long)&own_status;                                 \
        WATCH_CALL(WAITING_##name, OBJECT_PROCESS, 0, true);                                       \
        return child_note_status(wait.result, asked);                                              \
    }

DEFINE_REAP(wait, a)
DEFINE_REAP(waitpid, b)
DEFINE_REAP(wait3, a)
DEFINE_REAP(wait4, b)

INTERNAL long watched_waitid(REGISTERS)
{
    WATCH_CALL(WAITING_waitid, OBJECT_NONE, 0, true);
    return child_note_information(wait.result, c);
}

#define DEFINE_SHELL(name)                                                                         \
    INTERNAL long watched_##name(REGISTERS)                                                        \
    {                                                                                              \
        WATCH_CALL(WAITING_##name, OBJECT_NONE, a, true);                                          \
        return child_note_shell_status(wait.result);                                               \
    }

DEFINE_SHELL(system)
DEFINE_SHELL(pclose)

/* Most reads of a stream are served from its buffer, and are too brief to be worth a clock. */
HOT bool stream_has_bytes(long stream, size_t count)
{
#ifdef __GLIBC__
    const FILE *file = (const FILE *)stream;
    return file && (size_t)(file->_IO_read_end - file->_IO_read_ptr) >= count;
#else
    return stream || count;
#endif
}

#define DEFINE_STREAM_READ(name, stream, count)                                                    \
    INTERNAL long watched_##name(REGISTERS)                                                        \
    {                                                                                              \
        if (!stream_has_bytes(stream, count)) {                                                    \
            WATCH_WAIT(WAITING_##name, OBJECT_STREAM, stream, true);                               \
        }                                                                                          \
        return CALL_REAL(WAITING_##name);                                                          \
    }

/* C++ waits in this way for a future, a latch, an atomic or a static that is being initialised, and
 * so do the locks of many libraries. */
HOT bool is_futex_wait(long number, long operation)
{
    const long WAIT = 0, LOCK_WITH_PRIORITY = 6, WAIT_FOR_BITS = 9, command = operation & 127;
    return number == SYS_futex &&
           (command == WAIT || command == LOCK_WITH_PRIORITY || command == WAIT_FOR_BITS);
}

#define CALL_SYSTEM()                                                                              \
    ((long (*)(long, ...))waiting_imports[WAITING_syscall].real)(a, b, c, d, e, f, g)

OUT_OF_LINE long watched_futex(REGISTERS, long g)
{
    struct wait wait;
    bool is_watched;
    LIBRARY_CALL(wait.from, &waiting_imports[WAITING_syscall]);
    wait.kind = OBJECT_VARIABLE;
    wait.object = (uintptr_t)b;
    wait.may_be_busy = true;
    is_watched = wait_begin(&wait);
    wait.result = CALL_SYSTEM();
    if (is_watched)
        wait_end(&wait);
    return wait.result;
}

/* The runtime's own system calls come here too, so it takes no stack. */
INTERNAL long watched_syscall(REGISTERS, long g)
{
    return is_futex_wait(a, c) ? watched_futex(a, b, c, d, e, f, g) : CALL_SYSTEM();
}

/* Only a thread that finds another one at work waits. The first runs code of the program. */
INTERNAL long watched_pthread_once(REGISTERS)
{
    const int IS_IN_PROGRESS = 1;
    if (UNLIKELY(LOAD(*(const int *)a) & IS_IN_PROGRESS)) {
        WATCH_WAIT(WAITING_pthread_once, OBJECT_VARIABLE, a, true);
    }
    return CALL_REAL(WAITING_pthread_once);
}

/* Notes a lock that a call has taken, and passes on its result. */
HOT long lock_result(long result, long lock, uintptr_t call)
{
    if (LIKELY((int)result == 0) || (int)result == EOWNERDEAD)
        lock_was_taken((uintptr_t)lock, call);
    return result;
}

#define DEFINE_TRY(name)                                                                           \
    INTERNAL long watched_##name(long lock)                                                        \
    {                                                                                              \
        return lock_result(CALL_REAL_ON(WAITING_##name, lock), lock,                               \
                           (uintptr_t)__builtin_return_address(0));                                \
    }

extern char __libc_single_threaded __attribute__((weak));

/* glibc takes a mutex of the only thread without an atomic instruction, but not if it is asked to
 * try. And a try leaves a robust mutex locked for ever, if it cannot be recovered. */
HOT bool mutex_must_not_be_tried(long mutex)
{
#ifdef __GLIBC__
    const int IS_ROBUST = 16;
    return (&__libc_single_threaded && __libc_single_threaded) ||
           (((const pthread_mutex_t *)mutex)->__data.__kind & IS_ROBUST);
#else
    return !mutex;
#endif
}

/* A call with a time limit may refuse its arguments although the lock is free, so it is never
 * replaced by a try. */
#define DEFINE_LOCK(name, attempt, is_bounded)                                                     \
    INTERNAL long watched_##name(long a, long b, long c)                                           \
    {                                                                                              \
        const long d = 0, e = 0, f = 0;                                                            \
        struct wait wait;                                                                          \
        int result = EBUSY;                                                                        \
        if (WAITING_##name == WAITING_pthread_mutex_lock && mutex_must_not_be_tried(a)) {          \
            if (!LOAD(*(const int *)a))                                                            \
                return lock_result(CALL_REAL_ON(WAITING_##name, a), a,                             \
                                   (uintptr_t)__builtin_return_address(0));                        \
        } else if (!(is_bounded)) {                                                                \
            result = CALL_REAL_ON(WAITING_##attempt, a);                                           \
        }                                                                                          \
        if (UNLIKELY(result != 0 && result != EOWNERDEAD)) {                                       \
            bool is_watched;                                                                       \
            LIBRARY_CALL(wait.from, &waiting_imports[WAITING_##name]);                             \
            is_watched = lock_wait_begin(&wait, (uintptr_t)a, is_bounded);                         \
            result = (int)CALL_REAL(WAITING_##name);                                               \
            if (is_watched)                                                                        \
                lock_wait_end(&wait);                                                              \
        }                                                                                          \
        return lock_result(result, a, (uintptr_t)__builtin_return_address(0));                     \
    }

/* The record is made after the release, so that the waiters do not wait for that too. */
#define DEFINE_UNLOCK(name)                                                                        \
    INTERNAL long watched_##name(long lock)                                                        \
    {                                                                                              \
        uintptr_t taken_at = lock_is_given_up((uintptr_t)lock);                                    \
        struct release release;                                                                    \
        int result;                                                                                \
        if (!lock_has_waiters((uintptr_t)lock) ||                                                  \
            !release_begin(&release, (uintptr_t)lock, taken_at))                                   \
            return CALL_REAL_ON(WAITING_##name, lock);                                             \
        result = CALL_REAL_ON(WAITING_##name, lock);                                               \
        guard_run(release_record, &release);                                                       \
        return result;                                                                             \
    }

/* A condition releases its mutex, and has it again when it returns. */
#define DEFINE_AWAIT(name)                                                                         \
    INTERNAL long watched_##name(REGISTERS)                                                        \
    {                                                                                              \
        uintptr_t taken_at = lock_released_now((uintptr_t)b);                                      \
        struct wait wait;                                                                          \
        bool is_watched;                                                                           \
        LIBRARY_CALL(wait.from, &waiting_imports[WAITING_##name]);                                 \
        wait.kind = OBJECT_VARIABLE;                                                               \
        wait.object = (uintptr_t)a;                                                                \
        wait.may_be_busy = wait.is_bounded = false;                                                \
        is_watched = wait_begin(&wait);                                                            \
        wait.result = CALL_REAL(WAITING_##name);                                                   \
        if (is_watched)                                                                            \
            wait_end(&wait);                                                                       \
        if (taken_at)                                                                              \
            lock_was_taken((uintptr_t)b, taken_at);                                                \
        return wait.result;                                                                        \
    }

#define DEFINED_ABOVE(name)

WAITING_FUNCTIONS(DEFINE_SLEEP, DEFINE_TRANSFER, DEFINE_STREAM_READ, DEFINE_LOCK, DEFINE_TRY,
                  DEFINE_UNLOCK, DEFINE_AWAIT, DEFINED_ABOVE)

/* Filled only when it is needed, so that a program that is not traced relocates nothing for it. */
INTERNAL const char *waits_redirect(void)
{
#define WAITING_ROW(function, ...)                                                                 \
    waiting_imports[WAITING_##function].name = #function;                                          \
    waiting_imports[WAITING_##function].wrapper = (void (*)(void))watched_##function;
    EACH_WAITING_FUNCTION(WAITING_ROW)
    imports_redirect(waiting_imports, WAITING_COUNT, IMPORT_FROM_C_LIBRARY);
    /* Whatever glibc's streams read and write passes these two, which it finds in tables. */
    imports_redirect_in_tables(&waiting_imports[WAITING__IO_file_read], 2);
    waiting_imports[WAITING__IO_file_read].name = "read";
    waiting_imports[WAITING__IO_file_write].name = "write";
    waiting_imports[WAITING_syscall].name = "futex";
    if (!waiting_imports[WAITING_read].real)
        return "the program's C library is not known";
    return waiting_imports[WAITING_pthread_mutex_lock].is_shadowed
               ? "a sanitizer or another library has replaced pthread_mutex_lock"
               : NULL;
}

#else

#define waits_redirect() NULL

#endif

/* See hooks/library_calls.h. */
INTERNAL void waits_begin(const char *obstacle)
{
    if (!setting_is(TRACE_WAITS_VARIABLE, "1"))
        return;
    PROCESS->records_stalls = true;
    obstacle = obstacle ? obstacle : waits_redirect();
    lock();
    if (obstacle && gate_has_trace())
        notice_add(TRACE_NOTICE_WAITS_UNSEEN, 0, obstacle);
    unlock();
}

#endif
