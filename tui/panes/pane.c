#include "tui/panes/pane.h"

#include "engine/base/text.h"

#define PANE(name) extern const Pane pane_##name;
#include "tui/panes/panes.def"
#undef PANE

static const Pane *const panes[] = {
#define PANE(name) &pane_##name,
#include "tui/panes/panes.def"
#undef PANE
};

size_t pane_count(void)
{
    return COUNT_OF(panes);
}

const Pane *pane_at(size_t index)
{
    return index < COUNT_OF(panes) ? panes[index] : NULL;
}

size_t pane_index(const char *name)
{
    size_t index = 0;
    while (pane_at(index) && strcmp(pane_at(index)->name, name) != 0)
        index++;
    return index;
}

Action pane_action(size_t index)
{
    if (index <= ACTION_PANE_9 - ACTION_PANE_1)
        return (Action)(ACTION_PANE_1 + index);
    for (Action action = ACTION_PANE_9; action < ACTION_COUNT; action++)
        if (string_equal(action_name(action), pane_at(index)->name))
            return action;
    return ACTION_NONE;
}
