/* The best fence is a mount namespace of the command's own. In it every mount is made read-only,
 * and each rule's folder is mounted over itself with that rule's access. This stops every kind of
 * change, and hard links too. An ordinary user needs a user namespace for it, which containers and
 * some distributions refuse.
 *
 * Landlock is the second choice. It can only grant, and a grant covers all that lies below, so a
 * writable folder with a closed one in it is granted entry by entry. */
#include "engine/build/fence.h"

#include "engine/base/files.h"
#include "engine/process/job.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/landlock.h>
#include <linux/mount.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Landlock's versions 2 and 3 added these. Version 1 refuses every move to another folder. */
#define ACCESS_REFER (UINT64_C(1) << 13)
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)
#define FILE_ACCESS (LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE)
#define FOLDER_ACCESS                                                                              \
    (LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |                              \
     LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |    \
     LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK | \
     LANDLOCK_ACCESS_FS_MAKE_SYM | ACCESS_REFER)

static bool write_setting(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0 && write(fd, text, strlen(text)) >= 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

/* In a user namespace, root would lose its access to the files of other users. */
static bool enter_namespace(const Fence *fence)
{
    return unshare(CLONE_NEWNS) == 0 ||
           (geteuid() != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
            write_setting("/proc/self/setgroups", "deny") &&
            write_setting("/proc/self/uid_map", fence->user_map) &&
            write_setting("/proc/self/gid_map", fence->group_map));
}

static int clone_tree(const char *path)
{
    return (int)syscall(SYS_open_tree, AT_FDCWD, path,
                        OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
}

static bool change_tree(int tree, const char *path, struct mount_attr change)
{
    return syscall(SYS_mount_setattr, tree, path, AT_EMPTY_PATH | AT_RECURSIVE, &change,
                   sizeof change) == 0;
}

/* A folder that has gone since, or that the user cannot reach, needs no rule. */
static bool is_out_of_reach(void)
{
    return errno == ENOENT || errno == EACCES;
}

static bool enter_mounts(Fence *fence)
{
    const struct mount_attr read_only = {.attr_set = MOUNT_ATTR_RDONLY};
    const WriteRule *rules = fence->rules.items;
    /* Without the second step, our mounts would show outside the namespace. */
    if (!enter_namespace(fence) ||
        !change_tree(AT_FDCWD, "/", (struct mount_attr){.propagation = MS_SLAVE}))
        return false;
    for (size_t i = 0; i < fence->rules.count; i++)
        if (rules[i].is_writable && (fence->trees[i] = clone_tree(rules[i].path)) < 0 &&
            !is_out_of_reach())
            return false;
    if (!change_tree(AT_FDCWD, "/", read_only))
        return false;
    for (size_t i = 0; i < fence->rules.count; i++) {
        int tree = rules[i].is_writable ? fence->trees[i] : clone_tree(rules[i].path);
        if (tree < 0 && (rules[i].is_writable || is_out_of_reach()))
            continue;
        if (tree < 0 || !(rules[i].is_writable || change_tree(tree, "", read_only)))
            return false;
        if (syscall(SYS_move_mount, tree, "", AT_FDCWD, rules[i].path, MOVE_MOUNT_F_EMPTY_PATH) &&
            !is_out_of_reach())
            return false;
        close(tree);
    }
    return true;
}

static bool holds_closed_place(const WriteRules *rules, const char *folder)
{
    ARRAY_EACH(rule, rules)
        if (!rule->is_writable && path_within(rule->path, folder))
            return true;
    return false;
}

static void grant(const Fence *fence, const char *path, uint64_t known_access)
{
    const WriteRule *rule = write_rules_find(&fence->rules, path);
    struct stat status;
    if ((rule && !rule->is_writable) || lstat(path, &status) != 0 || S_ISLNK(status.st_mode))
        return;
    if (!holds_closed_place(&fence->rules, path)) {
        struct landlock_path_beneath_attr beneath = {
            S_ISDIR(status.st_mode) ? known_access : known_access & FILE_ACCESS,
            open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC)};
        syscall(SYS_landlock_add_rule, fence->ruleset, LANDLOCK_RULE_PATH_BENEATH, &beneath, 0);
        if (beneath.parent_fd >= 0)
            close(beneath.parent_fd);
        return;
    }
    StringList names = {0};
    folder_list(path, &names, NULL);
    ARRAY_EACH(name, &names) {
        char *inner = path_join(path, *name);
        grant(fence, inner, known_access);
        free(inner);
    }
    string_list_free(&names);
}

static bool make_ruleset(Fence *fence)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    uint64_t access = (FOLDER_ACCESS | FILE_ACCESS) & ~(version < 3 ? ACCESS_TRUNCATE : 0);
    struct landlock_ruleset_attr handled = {.handled_access_fs = access};
    if (version >= 2)
        fence->ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (fence->ruleset < 0)
        return false;
    ARRAY_EACH(rule, &fence->rules)
        grant(fence, rule->path, access);
    return true;
}

bool fence_enter(Fence *fence)
{
    /* The working folder is still that of the old mount. */
    char here[PATH_MAX];
    if (fence->kind == FENCE_MOUNTS)
        return getcwd(here, sizeof here) && enter_mounts(fence) && chdir(here) == 0;
    return fence->kind == FENCE_NONE ||
           (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            syscall(SYS_landlock_restrict_self, fence->ruleset, 0) == 0);
}

static bool enter_on_trial(void *fence)
{
    return fence_enter(fence);
}

/* A process that fails halfway cannot go back, so one is spent on the trial. */
static bool can_be_entered(Fence *fence)
{
    JobOptions trial = {.argv = (char *const[]){"/bin/sh", "-c", ":", NULL},
                        .folder = "/",
                        .before_exec = enter_on_trial,
                        .context = fence};
    JobResult result;
    return job_run(&trial, NULL, &result, NULL) && result.status == 0;
}

Fence *fence_create(WriteRules *rules)
{
    Fence *fence = NEW(Fence);
    *fence = (Fence){.kind = FENCE_MOUNTS,
                     .rules = *rules,
                     .trees = memory_alloc(rules->count, sizeof(int)),
                     .ruleset = -1,
                     .user_map = string_format("%u %u 1", geteuid(), geteuid()),
                     .group_map = string_format("%u %u 1", getegid(), getegid())};
    *rules = (WriteRules){0};
    if (can_be_entered(fence))
        return fence;
    fence->kind = FENCE_LANDLOCK;
    if (!make_ruleset(fence) || !can_be_entered(fence))
        fence->kind = FENCE_NONE;
    return fence;
}

void fence_free(Fence *fence)
{
    if (!fence)
        return;
    if (fence->ruleset >= 0)
        close(fence->ruleset);
    write_rules_free(&fence->rules);
    free(fence->trees);
    free(fence->user_map);
    free(fence->group_map);
    free(fence);
}

bool fence_leaves_open(const Fence *fence, const char *folder)
{
    char *real = realpath(folder, NULL);
    bool is_open = real && write_rules_allow(&fence->rules, real) &&
                   (fence->kind != FENCE_LANDLOCK || !holds_closed_place(&fence->rules, real));
    free(real);
    return is_open;
}
