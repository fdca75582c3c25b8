/* The Set up step: what was found, how it is built, and `init`. */
#include "engine/base/files.h"
#include "engine/project/init.h"
#include "tui/panes/project/setting.h"

static bool accept_build_command(void *context, const char *text, Error *error)
{
    Project *project = context;
    text += strspn(text, " ");
    free(project->build_plan.command);
    project->build_plan.command = *text ? string_copy(text) : NULL;
    if (!loop_remember_build(".", &project->build_plan, error))
        return false;
    project_look(project);
    if (project_can_build(project))
        jobs_build(project, false);
    return true;
}

void project_ask_build_command(Project *project)
{
    project_ask(project, "build command", project->build_plan.command, "cc -O2 *.c -o app",
                accept_build_command);
}

static bool describe_build_command(const Project *project, Text *text)
{
    if (project->build_plan.command)
        text_add(text, project->build_plan.command);
    else if (project->system != BUILD_SYSTEM_NONE)
        text_addf(text, "%s, in a copy under " BUILD_FOLDER_NAME "/",
                  build_system_name(project->system));
    else
        text_add(text, "none yet");
    return project->build_plan.command;
}

static bool describe_words(const StringList *words, const char *otherwise, Text *text)
{
    char *line = run_join_words(words);
    text_add(text, words->count ? line : otherwise);
    free(line);
    return words->count;
}

static void ask_words(Project *project, const char *label, const StringList *words,
                      const char *example, bool (*accept)(void *, const char *, Error *))
{
    char *line = run_join_words(words);
    project_ask(project, label, line, example, accept);
    free(line);
}

static bool replace_words(Project *project, StringList *words, const char *text, Error *error)
{
    StringList typed = {0};
    if (!run_split_words(text, &typed, error))
        return false;
    string_list_free(words);
    *words = typed;
    return loop_remember_build(".", &project->build_plan, error);
}

static bool describe_targets(const Project *project, Text *text)
{
    return describe_words(&project->build_plan.targets, "the default", text);
}

static bool accept_targets(void *project, const char *text, Error *error)
{
    return replace_words(project, &((Project *)project)->build_plan.targets, text, error);
}

static void choose_targets(Project *project)
{
    ask_words(project, "targets", &project->build_plan.targets, "server tests", accept_targets);
}

static bool describe_arguments(const Project *project, Text *text)
{
    return describe_words(&project->build_plan.arguments, "as in the last build", text);
}

/* A build keeps the arguments of the one before until it is clean. */
static bool accept_arguments(void *context, const char *text, Error *error)
{
    Project *project = context;
    StringList *arguments = &project->build_plan.arguments;
    bool had_some = arguments->count, ok = replace_words(project, arguments, text, error);
    project->needs_clean_build |= had_some && !arguments->count;
    return ok;
}

static void choose_arguments(Project *project)
{
    ask_words(project, "build arguments", &project->build_plan.arguments,
              project->system == BUILD_SYSTEM_MAKE ? "CFLAGS='-O2 -g'" : "-DWITH_TESTS=ON",
              accept_arguments);
}

static bool describe_jobs(const Project *project, Text *text)
{
    if (project->build_plan.jobs)
        text_addf(text, "%u", project->build_plan.jobs);
    else
        text_add(text, "one a processor");
    return project->build_plan.jobs;
}

static bool accept_jobs(void *context, const char *text, Error *error)
{
    Project *project = context;
    uint64_t jobs = 0;
    if (*text && !setting_parse_count(text, 1024, &jobs, error))
        return false;
    project->build_plan.jobs = (unsigned)jobs;
    return loop_remember_build(".", &project->build_plan, error);
}

static void choose_jobs(Project *project)
{
    project_ask(project, "jobs", NULL, "4, or nothing for one a processor", accept_jobs);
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
    {"Targets", "What the build system is to make. A build command of your own ignores them.",
     describe_targets, choose_targets, "target"},
    {"Arguments", "For cmake, meson setup or ./configure; under Make, for make.",
     describe_arguments, choose_arguments, "arg"},
    {"Jobs", "How many files the build system compiles at once.", describe_jobs, choose_jobs,
     "jobs"},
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

static bool has_only_programs(const Project *project)
{
    return !project_can_build(project) &&
           (project->own_programs.count || project->plan.command.count);
}

static Role status(Project *project, Text *text)
{
    if (project->build_plan.command)
        text_add(text, "built by a command of your own");
    else if (project->system != BUILD_SYSTEM_NONE)
        text_addf(text, "found a project for %s; nothing to edit",
                  build_system_name(project->system));
    else if (project->own_programs.count == 1)
        text_addf(text, "found the program %s; it needs no build",
                  path_below(project->root, project->own_programs.items[0]));
    else if (project->own_programs.count)
        text_addf(text, "found %zu programs; they need no build", project->own_programs.count);
    else if (project->plan.command.count)
        text_add(text, "no project; the program runs as it is");
    else
        text_add(text, "found no Make, CMake, Meson or autotools project");
    return project_can_build(project) || has_only_programs(project) ? ROLE_TEXT : ROLE_WARNING;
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
        : has_only_programs(project)
            ? "callsight traces a program as it is, and does not change its file."
            : "Start callsight in the folder of a project or a program, or give the command that "
              "builds it.";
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
