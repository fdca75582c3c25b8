#include "engine/query/hazards.h"

enum {
    DEEP_STACK = 500 /* open calls */
};

/* A counted function leaves no open calls, so the depth is then not known. */
static bool may_have_overflowed(const Profile *profile, uint32_t process)
{
    ARRAY_EACH(thread, &profile->threads)
        if (profile->info.threads.items[thread->id].process == process &&
            thread->open_stack.count >= DEEP_STACK)
            return true;
    return profile->counted_calls >= DEEP_STACK;
}

void query_hazards(const Profile *profile, StringList *notices)
{
    const TraceInfo *info = &profile->info;
    for (uint32_t i = 0; i < info->processes.count; i++) {
        const char *ending = info->processes.items[i].ending;
        if (strstr(ending, "SIGSEGV") && (info->hooks & (HOOKS_SOURCE | HOOKS_BINARY)) &&
            may_have_overflowed(profile, i))
            string_list_add_once(
                notices,
                "if it crashes only with hooks, its stack may have overflowed, since they keep "
                "recursion from becoming a loop; raise `ulimit -s`, or run the plain build");
        if (strstr(ending, "SIGSYS") && info->hooks)
            string_list_add_once(
                notices,
                "if it dies only under callsight, its seccomp filter forbids a system call "
                "of the runtime; use `--backend sample`");
    }
}
