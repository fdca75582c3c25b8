/* The program's environment. Once the runtime is in the program that it was meant for, it takes
 * itself out of LD_PRELOAD, so that other programs start as they would without it. It puts itself
 * back only when the program runs its own file again. That may be after vfork, so nothing here
 * allocates or writes to more than the stack. */
#ifndef CALLSIGHT_FEATURES_PATCH_CHILDREN_H
#define CALLSIGHT_FEATURES_PATCH_CHILDREN_H

#include "interposing.h"

#include <limits.h>

#define PRELOAD_PREFIX "LD_PRELOAD="
#define SERVER_PREFIX PLAN_SERVER_VARIABLE "="

/* The loader's other entries follow ours, after a colon. */
static char own_preload[sizeof PRELOAD_PREFIX + PATH_MAX];
static char server_variable[sizeof SERVER_PREFIX + 64];
static struct stat own_program;

INTERNAL bool text_begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

INTERNAL char **environment_find(char **environment, const char *prefix)
{
    for (; environment && *environment; environment++)
        if (text_begins(*environment, prefix))
            return environment;
    return NULL;
}

INTERNAL size_t environment_count(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

INTERNAL void environment_remove(char **variable)
{
    for (; *variable; variable++)
        variable[0] = variable[1];
}

/* Returns the name of the socket, or NULL. */
INTERNAL const char *children_read_server(void)
{
    char **variable = environment_find(environ, SERVER_PREFIX);
    if (!variable || strlen(*variable) >= sizeof server_variable)
        return NULL;
    memcpy(server_variable, *variable, strlen(*variable));
    return server_variable + strlen(SERVER_PREFIX);
}

/* A wrapper may have put entries of its own before ours. */
INTERNAL void children_hide_preload(const char *library)
{
    char **variable = environment_find(environ, PRELOAD_PREFIX);
    char *entry = variable ? strstr(*variable, library) : NULL;
    size_t length = strlen(library);
    if (entry && length < PATH_MAX) {
        memcpy(stpcpy(own_preload, PRELOAD_PREFIX), library, length);
        /* Under `ld.so ./app` the kernel has loaded no interpreter, and knows only of ld.so. */
        stat(getauxval(AT_BASE) ? "/proc/self/exe" : (const char *)getauxval(AT_EXECFN),
             &own_program);
        if (entry[length])
            memmove(entry, entry + length + 1, strlen(entry + length));
        else if (entry > *variable + strlen(PRELOAD_PREFIX))
            entry[-1] = '\0';
        else
            environment_remove(variable);
    }
    environment_remove(environment_find(environ, SERVER_PREFIX));
}

INTERNAL bool is_own_program(const char *path)
{
    struct stat status;
    int saved_errno = errno;
    bool is_same = *own_preload && may_use_files() && stat(path, &status) == 0 &&
                   status.st_ino == own_program.st_ino && status.st_dev == own_program.st_dev;
    errno = saved_errno;
    return is_same;
}

/* Whether the first file of that name on PATH is the program's own. */
INTERNAL bool finds_own_program(const char *name)
{
    const char *folder = getenv("PATH");
    char path[PATH_MAX];
    if (strchr(name, '/') || !*own_preload || !may_use_files())
        return is_own_program(name);
    while (folder) {
        size_t length = strcspn(folder, ":");
        if (length + strlen(name) + 2 <= sizeof path) {
            char *end = mempcpy(path, folder, length);
            stpcpy(length ? stpcpy(end, "/") : end, name);
            if (access(path, X_OK) == 0)
                return is_own_program(path);
        }
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return false;
}

/* The environment for a new program. `room` is for the array, and then for LD_PRELOAD's value. */
INTERNAL char *const *environment_with_preload(char *const *environment, char **room)
{
    char **others = environment_find((char **)environment, PRELOAD_PREFIX);
    size_t count = environment_count(environment), i;
    char *preload = (char *)(room + count + 3), *end = stpcpy(preload, own_preload);
    if (others)
        stpcpy(stpcpy(end, ":"), *others + strlen(PRELOAD_PREFIX));
    for (i = 0; i < count; i++)
        room[i] = others == environment + i ? preload : environment[i];
    if (!others)
        room[count++] = preload;
    room[count++] = server_variable;
    room[count] = NULL;
    return room;
}

INTERNAL size_t environment_room(char *const *environment)
{
    char **others = environment_find((char **)environment, PRELOAD_PREFIX);
    return (environment_count(environment) + 3) * sizeof(char *) + strlen(own_preload) +
           (others ? strlen(*others) : 0) + 2;
}

/* An environment of the program's own making lacks the settings. A seccomp filter outlasts the
 * exec, and the new runtime would not know which system calls it kills for. The trace tells of
 * both. */
INTERNAL bool child_gets_preload(const char *program, char *const *environment, bool searches_path)
{
    bool has_switch = environment_has_switch(environment);
    if (!program || !(searches_path ? finds_own_program(program) : is_own_program(program)))
        return false;
    if (has_switch && !is_confined())
        return true;
    if (escape_can_be_noted())
        escape_fill_notice(program, has_switch ? TRACE_ESCAPE_FILTER : TRACE_ESCAPE_ENVIRONMENT);
    return false;
}

#define ENVIRONMENT_FOR(program, environment, searches_path)                                       \
    (child_gets_preload(program, environment, searches_path)                                       \
         ? environment_with_preload(environment, __builtin_alloca(environment_room(environment)))  \
         : (environment))

/* The wrappers of hooks/escapes.h all end in these four. */
#define EXEC(name, searches_path)                                                                  \
    extern __typeof__(__real_##name) next_##name;                                                  \
    FIND_NEXT(next_##name, name);                                                                  \
    SEEN_BY_ASSEMBLY UNTRACED int __real_##name(const char *program, char *const *words,           \
                                                char *const *environment)                          \
    {                                                                                              \
        char *const *given = ENVIRONMENT_FOR(program, environment, searches_path);                 \
        return next_##name(program, words, given);                                                 \
    }

#define SPAWN(name, searches_path)                                                                 \
    extern spawn_function next_##name;                                                             \
    FIND_NEXT(next_##name, name);                                                                  \
    SEEN_BY_ASSEMBLY UNTRACED int __real_##name(pid_t *pid, const char *program,                   \
                                                const void *actions, const void *attributes,       \
                                                char *const *words, char *const *environment)      \
    {                                                                                              \
        char *const *given = ENVIRONMENT_FOR(program, environment, searches_path);                 \
        return next_##name(pid, program, actions, attributes, words, given);                       \
    }

EXEC(execve, false)
EXEC(execvpe, true)
SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)

#endif
