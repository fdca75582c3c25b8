#include "tui/panes/project/setting.h"

enum {
    LABEL_WIDTH = 15
};

const Hint setting_hints[] = {
    {ACTION_OPEN, "choose"}, {ACTION_RUN, "build and run"}, {ACTION_BACK, "steps"}, {0}};

void setting_draw(const Setting *setting, const Project *project, Canvas row)
{
    Text value = {0};
    bool is_set = setting->describe(project, &value);
    canvas_text(row, 0, 0, ROLE_TEXT, setting->label);
    canvas_text_squeezed(row, LABEL_WIDTH, 0, row.width - LABEL_WIDTH,
                         is_set ? ROLE_STRONG : ROLE_DIM, text_string(&value));
    text_free(&value);
}

bool setting_handle(const Setting *setting, Project *project, Action action)
{
    if (action != ACTION_OPEN && action != ACTION_TOGGLE)
        return false;
    setting->choose(project);
    return true;
}
