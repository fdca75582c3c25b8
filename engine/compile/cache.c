#include "engine/compile/cache.h"

#include "engine/base/embedded.h"
#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/private_files.h"
#include "engine/process/tool.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#define RUNTIME_PREFIX "runtime/"

static const size_t MAX_OBJECT_BYTES = (size_t)1 << 28;

static const char runtime_flags[] = "-std=gnu11 -O2 -fPIC -fno-plt -fno-lto -fno-stack-protector "
                                    "-w -D_FILE_OFFSET_BITS=64 -DCALLSIGHT_WRAP_JUMPS "
                                    "-DCALLSIGHT_WRAP_SYSTEM";

static const char inert_hooks[] =
    "#define HOOK __attribute__((weak, visibility(\"hidden\"))) void\n"
    "HOOK __cyg_profile_func_enter(void *function, void *site) {}\n"
    "HOOK __cyg_profile_func_exit(void *function, void *site) {}\n"
    "HOOK __fentry__(void) {}\n"
    "HOOK __return__(void) {}\n";

char *cache_folder(Error *error)
{
    return private_home_folder("cache", error);
}

static bool is_runtime_file(const char *path)
{
    return string_starts_with(path, RUNTIME_PREFIX);
}

static bool is_public_header(const char *path)
{
    return string_equal(path, RUNTIME_PREFIX "callsight.h") ||
           string_starts_with(path, RUNTIME_PREFIX "tracy/");
}

static bool unpack_into(const char *folder, bool (*is_wanted)(const char *), Error *error)
{
    bool ok = folder_create(folder, error);
    for (const EmbeddedFile *file = embedded_files; ok && file->path; file++) {
        if (!is_wanted(file->path))
            continue;
        char *path = path_join(folder, file->path + strlen(RUNTIME_PREFIX));
        char *parent = path_folder(path);
        ok = folder_create(parent, error) && file_write(path, file->data, file->size, error);
        free(parent);
        free(path);
    }
    return ok;
}

/* The folder is named after its contents, and appears whole or not at all. */
static char *unpack(const char *name, bool (*is_wanted)(const char *), Error *error)
{
    char *cache = cache_folder(error);
    if (!cache)
        return NULL;
    uint64_t hash = HASH_SEED;
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        if (is_wanted(file->path))
            hash = hash_bytes(hash_string(hash, file->path), file->data, file->size);
    char *folder = string_format("%s/%s-%016" PRIx64, cache, name, hash);
    free(cache);
    if (path_is_folder(folder))
        return folder;

    char *draft = string_format("%s.%d", folder, (int)getpid());
    bool ok = unpack_into(draft, is_wanted, error);
    if (ok && rename(draft, folder) != 0 && !path_is_folder(folder))
        ok = error_from_errno(error, "cannot create %s", folder);
    path_remove_tree(draft, NULL);
    free(draft);
    if (ok)
        return folder;
    error_hint(error, "set CALLSIGHT_HOME to a folder that you can write");
    free(folder);
    return NULL;
}

char *cache_public_headers(Error *error)
{
    return unpack("include", is_public_header, error);
}

static bool fail_to_compile(const Compiler *compiler, const char *diagnostics, Error *error)
{
    const char *cause = strstr(diagnostics, "error");
    cause = cause ? cause : diagnostics;
    error_set(error, ERROR_SYSTEM, "%s cannot compile the runtime: %.*s",
              compiler->command.items[0], (int)strcspn(cause, "\n"), cause);
    return error_hint(error, "it needs the headers of a Linux C library for this target");
}

static void add_jump_alignment(StringList *command, const char *scratch)
{
    StringList trial = {0};
    string_list_split(&trial, "/bin/sh -c", " ");
    string_list_add(&trial, embedded_find("engine/compile/jump_alignment.sh")->data);
    string_list_add(&trial, "sh");
    string_list_add(&trial, scratch);
    string_list_add_all(&trial, command);
    ToolResult result;
    if (tool_run(&(ToolCall){.argv = trial.items}, &result, NULL))
        string_list_split(command, text_string(&result.output), "\n");
    tool_result_free(&result);
    string_list_free(&trial);
}

/* Runs `command`, a compiler with some flags, on the runtime's source. */
static bool run_on_runtime(const Compiler *compiler, StringList *command, RuntimeKind kind,
                           const char *folder, ToolResult *result, Error *error)
{
    Text input = {0};
    string_list_split(command, runtime_flags, " ");
    if (kind.has_clang_binary_hooks)
        string_list_add(command, "-DCALLSIGHT_BINARY_HOOKS");
    if (kind.is_in_program)
        string_list_split(command, "-DCALLSIGHT_STATIC_TLS -DCALLSIGHT_IN_PROGRAM", " ");
    string_list_split(command, "-x c", " ");
    if (kind.is_inert) {
        text_add(&input, inert_hooks);
        string_list_add(command, "-");
    } else {
        string_list_take(command, path_join(folder, "trace.c"));
    }
    bool ok = tool_run(&(ToolCall){.argv = command->items, .input = &input}, result, error);
    if (ok && result->status != 0)
        ok = fail_to_compile(compiler, text_string(&result->errors), error);
    text_free(&input);
    return ok;
}

static bool compile(const Compiler *compiler, RuntimeKind kind, const char *folder,
                    const char *object, Error *error)
{
    char *draft = string_format("%s.%d.o", object, (int)getpid());
    StringList command = string_list_copy(&compiler->command);
    if (!kind.is_inert)
        add_jump_alignment(&command, draft);
    string_list_split(&command, "-c -o", " ");
    string_list_add(&command, draft);
    ToolResult result;
    bool ok = run_on_runtime(compiler, &command, kind, folder, &result, error);
    if (ok && rename(draft, object) != 0)
        ok = error_from_errno(error, "cannot create %s", object);
    unlink(draft);
    tool_result_free(&result);
    string_list_free(&command);
    free(draft);
    return ok;
}

/* The lock only saves work: without it each process would still get a whole object. */
static bool compile_once(const Compiler *compiler, RuntimeKind kind, const char *folder,
                         const char *object, Error *error)
{
    char *lock_path = string_format("%s.lock", object);
    int lock = open(lock_path, O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    bool ok = path_exists(object) || compile(compiler, kind, folder, object, error);
    if (lock >= 0)
        close(lock);
    free(lock_path);
    return ok;
}

/* Compiling takes seconds, and `cc`, `gcc` and `g++` are usually one compiler. So an object is
 * named after the target flags and the preprocessed source, whose macros tell the compiler's
 * version and machine. */
static char *shared_object_path(const Compiler *compiler, RuntimeKind kind, const char *folder,
                                Error *error)
{
    StringList command = string_list_copy(&compiler->command);
    string_list_split(&command, "-E -P -dD", " ");
    ToolResult result;
    char *path = NULL;
    if (run_on_runtime(compiler, &command, kind, folder, &result, error)) {
        uint64_t hash =
            hash_string(hash_string(HASH_SEED, runtime_flags), text_string(&result.output));
        for (size_t i = 1; i < compiler->command.count; i++)
            hash = hash_string(hash, compiler->command.items[i]);
        path = string_format("%s/object-%016" PRIx64, folder, hash);
    }
    tool_result_free(&result);
    string_list_free(&command);
    return path;
}

static bool copy_shared_object(const Compiler *compiler, RuntimeKind kind, const char *folder,
                               const char *copy, Error *error)
{
    char *shared = shared_object_path(compiler, kind, folder, error);
    Text bytes = {0};
    bool ok = shared && compile_once(compiler, kind, folder, shared, error) &&
              file_read(shared, MAX_OBJECT_BYTES, &bytes, error) &&
              file_write(copy, bytes.data, bytes.length, error);
    text_free(&bytes);
    free(shared);
    return ok;
}

char *cache_runtime_object(const Compiler *compiler, RuntimeKind kind, Error *error)
{
    char *folder = unpack("runtime", is_runtime_file, error);
    if (!folder)
        return NULL;
    char *object = string_format(
        "%s/callsight-%s%s%s-%016" PRIx64 ".o", folder, kind.is_inert ? "inert" : "runtime",
        kind.has_clang_binary_hooks ? "-binary" : "", kind.is_in_program ? "" : "-shared",
        hash_string(compiler->identity, runtime_flags));
    if (!path_exists(object) && !copy_shared_object(compiler, kind, folder, object, error)) {
        free(object);
        object = NULL;
    }
    free(folder);
    return object;
}
