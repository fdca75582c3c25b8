#include "tui/panes/project/capture_options.h"

/* A setting that is missing here goes by the name of its option. */
static const struct {
    const char *label, *usual, *help;
} wordings[CAPTURE_SETTING_COUNT] = {
    [CAPTURE_MODE] = {"Mode", NULL, "Every call, or only totals, which fit a run of any length."},
    [CAPTURE_BUDGET_MB] = {"Disk budget", "512", "The megabytes of each process; 0 is unlimited."},
    [CAPTURE_MAX_EVENTS] = {"Most events", "unlimited", "Recording stops after so many."},
    [CAPTURE_WHEN_FULL] = {"When full", NULL,
                           "At the budget, go on in totals, stop, or drop the oldest events."},
    [CAPTURE_THREADS] = {"Threads", "all", "Records only threads with these names: a*,b*"},
    [CAPTURE_CLOCK] = {"Clock", NULL, "What times the calls."},
    [CAPTURE_ONLY] = {"Record only", "all", "Records only these functions, and what they call."},
    [CAPTURE_SKIP] = {"Skip", "none", "Leaves out these functions, and what they call."},
    [CAPTURE_OVERHEAD] = {"Overhead", "10%",
                          "What timing may cost, or off. Costlier functions are only counted."},
    [CAPTURE_TIME] = {"Always time", "none", "Times every call of these functions."},
    [CAPTURE_LIBRARIES] = {"Libraries", "the program's own",
                           "Patches these shared libraries too: libssl*"},
    [CAPTURE_ARGUMENTS] = {"Record args", "none",
                           "Records the arguments and results of these functions."},
    [CAPTURE_MEMORY] = {"Memory", NULL, "Follows every allocation, by call path."},
    [CAPTURE_RING_MB] = {"Ring size", "4", "The megabytes of each thread's ring."},
    [CAPTURE_SNAPSHOTS] = {"Snapshots", "1", "How many snapshots the triggers may take."},
    [CAPTURE_AFTER] = {"After trigger", "0", "How long a snapshot goes on after its trigger."},
    [CAPTURE_WITHOUT_SAMPLES] = {"No samples", NULL,
                                 "Untimed code then counts as its caller's time."},
    [CAPTURE_WITHOUT_WAITS] = {"No waits", NULL,
                               "Does not record when threads were blocked or preempted."},
};

const char *capture_option_label(CaptureSetting setting)
{
    return wordings[setting].label ? wordings[setting].label : capture_rows[setting].option;
}

const char *capture_option_help(CaptureSetting setting)
{
    return wordings[setting].help ? wordings[setting].help : "As the option of `callsight run`.";
}

/* As it is typed at the prompt. The caller frees it. */
static char *typed_value(const Capture *capture, CaptureSetting setting)
{
    if (capture_rows[setting].type == VALUE_LIST)
        return run_join_words(capture_list(capture, setting));
    if (capture_rows[setting].type == VALUE_DURATION && capture_has(capture, setting))
        return string_copy(format_duration(capture_number(capture, setting)).text);
    return string_list_join(capture_list(capture, setting), " ");
}

bool capture_option_describe(const Project *project, CaptureSetting setting, Text *text)
{
    const CaptureRow *row = &capture_rows[setting];
    Capture capture = capture_with_environment(&project->plan.capture);
    bool is_set = capture_has(&capture, setting);
    char *value = typed_value(&capture, setting);
    if (row->type == VALUE_FLAG)
        text_add(text, is_set ? "[x]" : "[ ]");
    else if (is_set)
        text_add(text, value);
    else if (row->type == VALUE_CHOICE)
        text_add_bytes(text, row->choices, strcspn(row->choices, "|"));
    else
        text_add(text, wordings[setting].usual ? wordings[setting].usual : "none");
    text_add(text, string_ends_with(row->option, "-mb") || setting == CAPTURE_RING_MB ? " MB" : "");
    free(value);
    capture_free(&capture);
    return is_set;
}

static void save(Project *project, CaptureSetting setting)
{
    Text value = {0};
    bool is_set = capture_option_describe(project, setting, &value);
    project_say_for_next_run(project, "%s: %s", capture_option_label(setting),
                             capture_rows[setting].type != VALUE_FLAG ? text_string(&value)
                             : is_set                                 ? "on"
                                                                      : "off");
    text_free(&value);
    project_save_plan(project);
}

static bool accept_value(void *context, const char *text, Error *error)
{
    Project *project = context;
    CaptureSetting setting = project->question.setting;
    StringList values = {0};
    bool ok = capture_rows[setting].type != VALUE_LIST || run_split_words(text, &values, error);
    if (capture_rows[setting].type != VALUE_LIST && text[strspn(text, " ")])
        string_list_add(&values, text);
    Capture changed = capture_copy(&project->plan.capture);
    capture_clear(&changed, setting);
    ARRAY_EACH(value, &values)
        ok = ok && capture_set(&changed, setting, *value, error);
    string_list_free(&values);
    capture_free(ok ? &project->plan.capture : &changed);
    if (ok) {
        project->plan.capture = changed;
        save(project, setting);
    }
    return ok;
}

static void take_choice(void *project, const Choice *choice)
{
    accept_value(project, choice->label, NULL);
}

static void offer_choices(Project *project, CaptureSetting setting)
{
    static const char *const modes[] = {"every call, with the timeline", "totals per function",
                                        "totals per call path, for long runs",
                                        "the latest calls, saved at a trigger or the end"};
    Picker picker = {capture_option_label(setting), project, take_choice,
                     .initial = capture_number(&project->plan.capture, setting)};
    StringList choices = {0};
    string_list_split(&choices, capture_rows[setting].choices, "|");
    for (size_t i = 0; i < choices.count; i++)
        picker_add(&picker, choices.items[i],
                   setting == CAPTURE_MODE && i < COUNT_OF(modes) ? modes[i] : NULL);
    string_list_free(&choices);
    browser_pick(project->browser, &picker);
}

void capture_option_choose(Project *project, CaptureSetting setting)
{
    Capture *capture = &project->plan.capture;
    project->question.setting = setting;
    if (capture_rows[setting].type == VALUE_CHOICE) {
        offer_choices(project, setting);
    } else if (capture_rows[setting].type != VALUE_FLAG) {
        char *value = typed_value(capture, setting);
        project_ask(project, capture_option_label(setting), value, capture_option_help(setting),
                    accept_value);
        free(value);
    } else {
        if (capture_has(capture, setting))
            capture_clear(capture, setting);
        else
            capture_set(capture, setting, NULL, NULL);
        save(project, setting);
    }
}
