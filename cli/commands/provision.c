/* callsight provision: says where ctags comes from, and installs the bundled copy. */
#include "engine/project/provision.h"
#include "cli/command.h"
#include "cli/messages.h"

#include <stdio.h>

static void print_outcome(const ProvisionResult *result)
{
    switch (result->outcome) {
    case PROVISION_SYSTEM_HAS_ONE:
        puts("The system has ctags, so nothing was installed; --force installs a copy anyway.");
        break;
    case PROVISION_ALREADY_DONE:
        puts("A copy is already installed; --force installs it again.");
        break;
    case PROVISION_INSTALLED:
        printf("Installed a copy of %s: its checksum and its test run are good.\n", result->source);
        break;
    case PROVISION_NO_BUNDLE:
        printf("There is no bundled ctags at %s, so nothing was installed; --from FILE --sha256 "
               "HEX takes another.\n",
               result->source);
        break;
    }
}

static int run_provision(const Arguments *arguments)
{
    ProvisionOptions options = {argument_given(arguments, "force"),
                                argument_text(arguments, "from"),
                                argument_text(arguments, "sha256")};
    ProvisionResult result;
    Error error;
    bool ok = provision_ctags(options, &result, &error);
    int status = ok ? 0 : say_error(&error);
    if (ok)
        print_outcome(&result);
    if (status != EXIT_USAGE)
        printf("ctags: %s\n", result.ctags ? result.ctags : "none; using the built-in scanner");
    provision_result_free(&result);
    return status;
}

static const Option options[] = {
    {"force", OPTION_FLAG, NULL, "Install a copy even if there already is a ctags"},
    {"from", OPTION_PATH, "FILE", "Install this program instead of the bundled one"},
    {"sha256", OPTION_TEXT, "HEX", "The checksum that FILE must have"},
    {0},
};

const Command command_provision = {
    .name = "provision",
    .group = GROUP_SET_UP,
    .summary = "Say where ctags comes from, and install the bundled copy",
    .description = "The copy goes to $CALLSIGHT_HOME/bin, after its checksum is checked and it has "
                   "passed a test run. Nothing is downloaded. Without any ctags, the built-in "
                   "scanner lists the functions.",
    .options = {options},
    .run = run_provision,
};
