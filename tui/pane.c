#include "tui/pane.h"

#include "engine/base/text.h"

#define PANE(name) extern const Pane pane_##name __attribute__((weak));
#include "tui/panes.def"
#undef PANE

static const Pane *const panes[] = {
#define PANE(name) &pane_##name,
#include "tui/panes.def"
#undef PANE
};

size_t pane_count(void)
{
    size_t count = 0;
    while (pane_at(count))
        count++;
    return count;
}

const Pane *pane_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(panes); i++)
        if (panes[i] && !index--)
            return panes[i];
    return NULL;
}

size_t pane_index(const char *name)
{
    size_t index = 0;
    while (pane_at(index) && strcmp(pane_at(index)->name, name) != 0)
        index++;
    return index;
}
