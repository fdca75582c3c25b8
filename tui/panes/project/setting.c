#include "tui/panes/project/setting.h"

#include <inttypes.h>

enum {
    LABEL_WIDTH = 15
};

const Hint setting_hints[] = {
    {ACTION_OPEN, "choose"}, {ACTION_RUN, "build and run"}, {ACTION_BACK, "steps"}, {0}};

void setting_draw_value(const Setting *setting, const char *value, bool is_set, Canvas row)
{
    canvas_text(row, 0, 0, ROLE_TEXT, setting->label);
    int end = canvas_text_squeezed(row, LABEL_WIDTH, 0, row.width - LABEL_WIDTH,
                                   is_set ? ROLE_STRONG : ROLE_DIM, value);
    if (setting->option && end + 4 + text_width(setting->option) <= row.width)
        canvas_text_right(row, canvas_text_right(row, row.width, 0, ROLE_DIM, setting->option), 0,
                          ROLE_DIM, "--");
}

void setting_draw(const Setting *setting, const Project *project, Canvas row)
{
    Text value = {0};
    bool is_set = setting->describe(project, &value);
    setting_draw_value(setting, text_string(&value), is_set, row);
    text_free(&value);
}

bool setting_parse_count(const char *text, uint64_t most, uint64_t *count, Error *error)
{
    return (parse_count(text, count) && *count >= 1 && *count <= most) ||
           error_set(error, ERROR_USAGE, "'%s' is not a whole number from 1 to %" PRIu64, text,
                     most);
}

bool setting_handle(const Setting *setting, Project *project, Action action)
{
    if (action != ACTION_OPEN && action != ACTION_TOGGLE)
        return false;
    setting->choose(project);
    return true;
}
