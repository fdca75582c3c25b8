#include "tui/browser/action.h"

#include "engine/base/text.h"

static const struct {
    const char *name, *panes, *help;
} actions[ACTION_COUNT] = {
    {"", "", ""},
#define GROUP(title)
#define ACTION(id, name, panes, help) {name, panes, help},
#include "tui/browser/actions.def"
#undef ACTION
#undef GROUP
};

/* The table's lines in order: a title, or an action. */
static const struct {
    const char *title;
    Action action;
} outline[] = {
#define GROUP(title) {title, ACTION_NONE},
#define ACTION(id, name, panes, help) {NULL, ACTION_##id},
#include "tui/browser/actions.def"
#undef ACTION
#undef GROUP
};

const char *action_name(Action action)
{
    return actions[action].name;
}

const char *action_help(Action action)
{
    return actions[action].help;
}

const char *action_panes(Action action)
{
    return actions[action].panes;
}

const char *action_group(Action action)
{
    const char *title = "";
    for (size_t i = 0; i < COUNT_OF(outline) && outline[i].action != action; i++)
        if (outline[i].title)
            title = outline[i].title;
    return title;
}

static bool has_word(const char *words, const char *word, size_t length)
{
    for (; *words; words += strspn(words, " ")) {
        size_t found = strcspn(words, " ");
        if (found == length && memcmp(words, word, length) == 0)
            return true;
        words += found;
    }
    return false;
}

bool action_is_for_pane(Action action, const char *pane)
{
    return has_word(actions[action].panes, pane, strlen(pane));
}

bool action_uses_selection(Action action)
{
    return action == ACTION_OPEN || action == ACTION_SLOWEST_CALL || action == ACTION_DETAILS ||
           action == ACTION_EDIT || action == ACTION_COPY || action == ACTION_EXCLUDE ||
           action == ACTION_ALWAYS_TIME || action == ACTION_COUNT_EVENT ||
           action == ACTION_RECORD_ARGUMENTS;
}

bool actions_collide(Action a, Action b)
{
    const char *panes = actions[a].panes;
    if (!*panes)
        return !*actions[b].panes;
    for (; *panes; panes += strspn(panes, " ")) {
        size_t length = strcspn(panes, " ");
        if (has_word(actions[b].panes, panes, length))
            return true;
        panes += length;
    }
    return false;
}

Action action_named(const char *name)
{
    for (int action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
        if (strcmp(actions[action].name, name) == 0)
            return (Action)action;
    return ACTION_NONE;
}

Action action_after(Action first, int steps)
{
    return (Action)(1 + (MAX((int)first, 1) - 1 + steps) % (ACTION_COUNT - 1));
}
