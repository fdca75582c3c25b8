#include "engine/project/provision.h"

#include "engine/base/files.h"
#include "engine/process/tool.h"
#include "engine/scan/ctags.h"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PROGRAM_SIZE_LIMIT = 256 << 20,
    SUM_FILE_SIZE_LIMIT = 4096,
    SHA256_DIGITS = 64
};

static bool starts_with_sum(const char *text)
{
    return strspn(text, "0123456789abcdefABCDEF") == SHA256_DIGITS;
}

static char *bundle_path(void)
{
    char *self = path_of_self();
    char *relative = string_format("%s/../../libexec/callsight/ctags", self ? self : "");
    char *path = path_absolute(relative);
    free(relative);
    free(self);
    return path;
}

static bool check_sum(const char *path, const Text *bytes, const char *expected, Error *error)
{
    ToolResult result;
    char *const argv[] = {"sha256sum", NULL};
    bool ok = tool_run(&(ToolCall){.argv = argv, .input = bytes}, &result, error) ||
              error_hint(error, "it is part of coreutils");
    const char *actual = text_string(&result.output);
    if (ok && (!starts_with_sum(actual) || strncasecmp(actual, expected, SHA256_DIGITS) != 0)) {
        error_set(error, ERROR_BAD_INPUT, "wrong checksum: the SHA-256 of %s is %.64s, not %.64s",
                  path, actual, expected);
        ok = error_hint(error, "nothing was installed");
    }
    tool_result_free(&result);
    return ok;
}

/* The bytes that were checked are the ones that run, whatever happens to their file meanwhile. */
static bool install(const char *source, const Text *bytes, Error *error)
{
    char *path = ctags_provisioned_path(), *folder = path_folder(path);
    char *trial = string_format("%s/.ctags-%d", folder, getpid());
    bool ok = folder_create(folder, error) &&
              file_write(trial, bytes->data, bytes->length, error) &&
              (chmod(trial, 0755) == 0 || error_from_errno(error, "cannot write %s", trial));
    Error cause;
    if (ok && !ctags_works(trial, &cause)) {
        error_set(error, ERROR_BAD_INPUT, "%s failed its test run (%s)", source, cause.message);
        ok = error_hint(error, "nothing was installed");
    }
    if (ok && rename(trial, path) != 0)
        ok = error_from_errno(error, "cannot write %s", path);
    unlink(trial);
    free(trial);
    free(folder);
    free(path);
    return ok;
}

static bool install_checked(const char *source, const char *sum, Error *error)
{
    Text bytes = {0};
    bool ok = file_read(source, PROGRAM_SIZE_LIMIT, &bytes, error) &&
              check_sum(source, &bytes, sum, error) && install(source, &bytes, error);
    text_free(&bytes);
    return ok;
}

static bool install_bundle(const char *bundle, Error *error)
{
    char *path = string_format("%s.sha256", bundle);
    Text sum = {0};
    bool ok = file_read(path, SUM_FILE_SIZE_LIMIT, &sum, error) &&
              install_checked(bundle, sum.data, error);
    text_free(&sum);
    free(path);
    return ok;
}

static bool check_options(ProvisionOptions options, Error *error)
{
    if (!options.from != !options.sha256) {
        error_set(error, ERROR_USAGE, "--from and --sha256 go together");
        return error_hint(error, "`sha256sum FILE` prints the checksum");
    }
    if (options.sha256 && !(starts_with_sum(options.sha256) && !options.sha256[SHA256_DIGITS])) {
        error_set(error, ERROR_USAGE, "'%s' is not a SHA-256 checksum", options.sha256);
        return error_hint(error, "give its 64 hex digits");
    }
    return true;
}

bool provision_ctags(ProvisionOptions options, ProvisionResult *result, Error *error)
{
    *result = (ProvisionResult){.source = options.from ? string_copy(options.from) : bundle_path(),
                                .ctags = ctags_find()};
    if (!check_options(options, error))
        return false;
    char *provisioned = ctags_provisioned_path();
    bool ok = true;
    if (result->ctags && !options.force) {
        result->outcome = strcmp(result->ctags, provisioned) == 0 ? PROVISION_ALREADY_DONE
                                                                  : PROVISION_SYSTEM_HAS_ONE;
    } else if (!options.from && !path_exists(result->source)) {
        result->outcome = PROVISION_NO_BUNDLE;
    } else {
        ok = options.from ? install_checked(options.from, options.sha256, error)
                          : install_bundle(result->source, error);
        result->outcome = PROVISION_INSTALLED;
        free(result->ctags);
        result->ctags = ctags_find();
    }
    free(provisioned);
    return ok;
}

void provision_result_free(ProvisionResult *result)
{
    free(result->source);
    free(result->ctags);
}
