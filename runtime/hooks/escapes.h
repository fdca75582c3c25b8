/* Sees the program start an instrumented one that will record nothing, with CALLSIGHT_WRAP_SYSTEM
 * and --wrap in the link for the functions below. The trace then names the first such program.
 * It also sees _exit and exec, so that a process which leaves no ending was killed or crashed. */
#ifndef CALLSIGHT_HOOKS_ESCAPES_H
#define CALLSIGHT_HOOKS_ESCAPES_H

#include "../sinks/store.h"

#ifdef CALLSIGHT_WRAP_SYSTEM

#include <stdarg.h>

struct start {
    const char *program;
    char *const *environment;
    bool searches_path;
};

extern char **environ;
extern int __real_execve(const char *path, char *const *words, char *const *environment);
extern int __real_execvpe(const char *name, char *const *words, char *const *environment);
typedef int spawn_function(pid_t *pid, const char *program, const void *actions,
                           const void *attributes, char *const *words, char *const *environment);
extern spawn_function __real_posix_spawn, __real_posix_spawnp;

/* TRACE_ENABLE=0 counts, as that is what was wanted. */
INTERNAL bool environment_has_switch(char *const *environment)
{
    for (; environment && *environment; environment++)
        if (strncmp(*environment, "TRACE_ENABLE=", sizeof "TRACE_ENABLE") == 0)
            return true;
    return false;
}

INTERNAL bool folder_is_in_reach(void)
{
    int folder = file_open_folder();
    bool is_writable = file_may_create_in(folder);
    if (folder >= 0)
        file_close(folder);
    return is_writable || (may_call(SYS_pread64) && annex_is_at(PROCESS->annex.fd));
}

/* Linkers put the notes next to the program headers. */
INTERNAL bool program_has_runtime(const struct start *start, char *bytes, size_t room)
{
    static const char note[] = TRACE_NOTE_OWNER "\0\0";
    bool is_searched = start->searches_path && !strchr(start->program, '/');
    const char *folders = is_searched ? getenv("PATH") : NULL;
    size_t size = is_searched ? 0 : file_read_start(start->program, bytes, room);
    for (; folders && !size; folders = *folders ? folders + 1 : NULL) {
        struct text path = text_in(bytes, room);
        for (; *folders && *folders != ':' && path.next < path.last; folders++)
            *path.next++ = *folders;
        text_add(&path, path.next == bytes ? "" : "/");
        text_add(&path, start->program);
        size = file_read_start(bytes, bytes, room);
    }
    return memmem(bytes, size, note, sizeof note) != NULL;
}

INTERNAL bool escape_can_be_noted(void)
{
    return LOAD(callsight_copy.state) == COPY_ON && PROCESS->escape_notice &&
           !PROCESS->escape_notice->record.type && !SETTINGS->on_demand && !SETTINGS->shm_name;
}

/* This may be a fork child that has no trace of its own, or a vfork child, so it takes no lock. */
INTERNAL void escape_fill_notice(const char *program, enum trace_escape cause)
{
    struct trace_notice *notice = PROCESS->escape_notice;
    struct text name = text_in((char *)(notice + 1), NOTICE_ROOM_FOR_TEXT);
    text_add(&name, program);
    notice_fill(notice, TRACE_NOTICE_ESCAPED, cause);
}

INTERNAL void escape_check(void *argument)
{
    const struct start *start = argument;
    bool has_switch = environment_has_switch(start->environment);
    char bytes[4 * KILOBYTE];
    if (!(has_switch && folder_is_in_reach()) && program_has_runtime(start, bytes, sizeof bytes))
        escape_fill_notice(start->program,
                           has_switch ? TRACE_ESCAPE_FOLDER : TRACE_ESCAPE_ENVIRONMENT);
}

INTERNAL void escape_note(const char *program, char *const *environment, bool searches_path)
{
    struct start start;
    if (!program || !escape_can_be_noted())
        return;
    start.program = program;
    start.environment = environment;
    start.searches_path = searches_path;
    guard_run(escape_check, &start);
}

/* NULL in a vfork child, which runs on its parent's thread state. It takes no lock, as _exit and
 * exec may be called in a signal handler. */
INTERNAL struct trace_process *fact_without_ending(void)
{
    if (LOAD(callsight_copy.state) != COPY_ON || !is_recording() || SETTINGS->on_demand ||
        !this_thread || this_thread->tid != current_tid())
        return NULL;
    return IMAGE->fact && IMAGE->fact->ending == TRACE_ENDING_UNKNOWN ? IMAGE->fact : NULL;
}

#define EXIT_WRAPPER(name)                                                                         \
    extern void __real_##name(int status) __attribute__((noreturn));                               \
    WRAPPER void __wrap_##name(int status)                                                         \
    {                                                                                              \
        exit_note(status);                                                                         \
        __real_##name(status);                                                                     \
    }

INTERNAL void exit_note(int status)
{
    struct trace_process *fact = fact_without_ending();
    if (!fact)
        return;
    fact->status = status & 0xFF;
    PUBLISH(fact->ending, TRACE_ENDING_EXIT);
}

EXIT_WRAPPER(_exit)
EXIT_WRAPPER(_Exit)

INTERNAL int exec_noted(const char *program, char *const *words, char *const *environment,
                        bool searches_path)
{
    struct trace_process *fact = fact_without_ending();
    int result;
    escape_note(program, environment, searches_path);
    if (fact)
        PUBLISH(fact->ending, TRACE_ENDING_EXEC);
    result = (searches_path ? __real_execvpe : __real_execve)(program, words, environment);
    if (fact)
        PUBLISH(fact->ending, TRACE_ENDING_UNKNOWN);
    return result;
}

WRAPPER int __wrap_execve(const char *path, char *const *words, char *const *environment)
{
    return exec_noted(path, words, environment, false);
}

WRAPPER int __wrap_execvpe(const char *name, char *const *words, char *const *environment)
{
    return exec_noted(name, words, environment, true);
}

WRAPPER int __wrap_execv(const char *path, char *const *words)
{
    return exec_noted(path, words, environ, false);
}

WRAPPER int __wrap_execvp(const char *name, char *const *words)
{
    return exec_noted(name, words, environ, true);
}

/* The forms that list their words up to a NULL. */
#define LISTED_EXEC_WRAPPER(name, has_environment, searches_path)                                  \
    WRAPPER int __wrap_##name(const char *program, char *first, ...)                               \
    {                                                                                              \
        char *word, **words, **environment;                                                        \
        size_t count = 1, i;                                                                       \
        va_list list;                                                                              \
        va_start(list, first);                                                                     \
        for (word = first; word; count++)                                                          \
            word = va_arg(list, char *);                                                           \
        environment = (has_environment) ? va_arg(list, char **) : environ;                         \
        va_end(list);                                                                              \
        words = __builtin_alloca(count * sizeof *words);                                           \
        va_start(list, first);                                                                     \
        for (i = 0; i < count; i++)                                                                \
            words[i] = i ? va_arg(list, char *) : first;                                           \
        va_end(list);                                                                              \
        return exec_noted(program, words, environment, searches_path);                             \
    }

LISTED_EXEC_WRAPPER(execl, false, false)
LISTED_EXEC_WRAPPER(execle, true, false)
LISTED_EXEC_WRAPPER(execlp, false, true)

#define SPAWN_WRAPPER(name, searches_path)                                                         \
    WRAPPER int __wrap_##name(pid_t *pid, const char *program, const void *actions,                \
                              const void *attributes, char *const *words,                          \
                              char *const *environment)                                            \
    {                                                                                              \
        escape_note(program, environment, searches_path);                                          \
        return __real_##name(pid, program, actions, attributes, words, environment);               \
    }

SPAWN_WRAPPER(posix_spawn, false)
SPAWN_WRAPPER(posix_spawnp, true)

#endif

#endif
