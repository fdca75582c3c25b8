/* The Set up step: what was found, how it is built, and `init`. */
#include "engine/base/files.h"
#include "engine/project/init.h"
#include "engine/project/loop.h"
#include "tui/panes/project/setting.h"

static bool accept_build_command(void *context, const char *text, Error *error)
{
    Project *project = context;
    if (!loop_remember_build_command(".", text + strspn(text, " "), error))
        return false;
    project_look(project);
    if (project_can_build(project))
        jobs_build(project, false);
    return true;
}

void project_ask_build_command(Project *project)
{
    browser_prompt(project->browser, &(Prompt){.label = "build command",
                                               .text = project->build_command,
                                               .example = "cc -O2 *.c -o app",
                                               .context = project,
                                               .accept = accept_build_command});
}

static bool describe_build_command(const Project *project, Text *text)
{
    if (project->build_command)
        text_add(text, project->build_command);
    else if (project->system != BUILD_SYSTEM_NONE)
        text_addf(text, "%s, in a copy under " BUILD_FOLDER_NAME "/",
                  build_system_name(project->system));
    else
        text_add(text, "none yet");
    return project->build_command;
}

static bool describe_clean_build(const Project *project, Text *text)
{
    (void)project;
    text_add(text, "build again from nothing");
    return false;
}

static void build_clean(Project *project)
{
    jobs_build(project, true);
}

static bool describe_config(const Project *project, Text *text)
{
    (void)project;
    bool exists = path_exists(CONFIG_FILE_NAME);
    text_add(text, exists ? CONFIG_FILE_NAME : "none, so everything is instrumented");
    return exists;
}

static void edit_config(Project *project)
{
    bool was_written;
    Error error;
    if (project_write_config(CONFIG_FILE_NAME, &was_written, &error))
        browser_edit(project->browser, CONFIG_FILE_NAME, 1);
    else
        browser_say_error(project->browser, &error);
}

static bool describe_init(const Project *project, Text *text)
{
    if (project->wired_file)
        text_addf(text, "%s includes the build fragment", project->wired_file);
    else
        text_add(text, "optional: put the hooks in the project's own build");
    return project->wired_file;
}

static void show_init_result(Project *project, const InitResult *result)
{
    Text text = {0};
    text_addf(&text,
              "Copied the runtime to " RUNTIME_COPY_FOLDER "/, and %s " CONFIG_FILE_NAME ".\n",
              result->wrote_config ? "wrote" : "kept the existing");
    ARRAY_EACH(note, &result->notes)
        text_addf(&text, "%s.\n", *note);
    if (!project->wired_file) {
        text_addf(&text, "`callsight init` prints these lines, ready to append.\n\n# Add to %s\n",
                  result->build_file);
        for (const char *at = result->lines; *at; at++) {
            bool is_comment = *at == '#' && (at == result->lines || at[-1] == '\n');
            text_addf(&text, "%s%c",
                      *at == '\t'  ? "   "
                      : is_comment ? " "
                                   : "",
                      *at == '\t' ? ' ' : *at);
        }
    }
    browser_show_text(project->browser, "Init", text_string(&text));
    text_free(&text);
}

static void init_project(void *context)
{
    Project *project = context;
    InitResult result;
    Error error;
    if (project_init(".", (InitOptions){0}, &result, &error))
        show_init_result(project, &result);
    else
        browser_say_error(project->browser, &error);
    init_result_free(&result);
    project->checkup.is_current = false;
}

static void confirm_init(Project *project)
{
    browser_confirm(project->browser, "Copy the runtime to " RUNTIME_COPY_FOLDER "/?", init_project,
                    project);
}

static const Setting settings[] = {
    {"Build command",
     "A command of your own runs in the project itself, with callsight's compilers first on PATH. "
     "An empty one goes back to the build system.",
     describe_build_command, project_ask_build_command},
    {"Clean build", "Builds are incremental. This one throws the instrumented objects away first.",
     describe_clean_build, build_clean},
    {"Config", "Opens trace.config in $EDITOR, after writing a commented one if there is none.",
     describe_config, edit_config},
    {"Init",
     "Copies the runtime and a Make or CMake fragment into the project, and shows the lines to "
     "add. "
     "Building from here does not need it.",
     describe_init, confirm_init},
};

static Role status(Project *project, Text *text)
{
    if (project->build_command)
        text_add(text, "built by a command of your own");
    else if (project->system != BUILD_SYSTEM_NONE)
        text_addf(text, "found a project for %s; nothing to edit",
                  build_system_name(project->system));
    else
        text_add(text, "found no Make, CMake, Meson or autotools project");
    return project_can_build(project) ? ROLE_TEXT : ROLE_WARNING;
}

static size_t count(Project *project)
{
    (void)project;
    return COUNT_OF(settings);
}

static void draw_row(Project *project, size_t row, Canvas canvas)
{
    setting_draw(&settings[row], project, canvas);
}

static void draw_help(Project *project, Canvas *canvas)
{
    const char *help =
        project_can_build(project)
            ? "callsight builds an instrumented copy, runs it and records every call. "
              "Your own files and objects stay as they are."
            : "Start callsight in the project's folder, or give the command that builds it.";
    if (project->is_inside)
        help = settings[project->lists[PROJECT_STEP_SET_UP].cursor].help;
    project_draw_footnote(canvas, 3, ROLE_DIM, help);
}

static bool handle(Project *project, size_t row, Action action)
{
    return setting_handle(&settings[row], project, action);
}

const ProjectStep step_set_up = {
    "Set up", status, count, draw_row, setting_hints, .draw_around = draw_help, .handle = handle};
