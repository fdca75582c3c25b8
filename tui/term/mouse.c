#include "tui/term/mouse.h"

#include "engine/base/units.h"

enum {
    DOUBLE_CLICK_MS = 400,
    FIELDS = 3, /* the button, the column and the row */
    /* Values and bits of the button. */
    LEFT = 0,
    RELEASED = 3,
    MODIFIERS = 4 | 8 | 16,
    MOVED = 32,
    WHEEL_UP = 64,
    WHEEL_DOWN = 65,
};

bool mouse_report_is_whole(const Text *report, bool is_old_form)
{
    return is_old_form ? report->length == FIELDS
                       : strspn(report->data, "0123456789;") < report->length;
}

static bool parse_report(const Text *report, bool is_old_form, int fields[FIELDS])
{
    if (!report->length || !mouse_report_is_whole(report, is_old_form))
        return false;
    char *at = report->data;
    for (int i = 0; i < FIELDS; i++) {
        long field = is_old_form ? (unsigned char)at[i] - ' ' : strtol(at, &at, 10);
        fields[i] = (int)MIN(field, INT16_MAX);
        if (!is_old_form && i + 1 < FIELDS && *at++ != ';')
            return false;
    }
    fields[0] = !is_old_form && *at == 'm' ? RELEASED : fields[0] & ~MODIFIERS;
    return true;
}

static void take_click(MouseReader *reader, Mouse *mouse)
{
    uint64_t now = clock_now_ns();
    if (memcmp(mouse, &reader->last_click, sizeof *mouse) == 0 &&
        now - reader->last_click_ns < DOUBLE_CLICK_MS * NS_PER_MS)
        mouse->kind = MOUSE_DOUBLE_CLICK;
    reader->last_click = *mouse;
    reader->last_click_ns = now;
}

bool mouse_take_report(MouseReader *reader, const Text *report, bool is_old_form, Mouse *mouse)
{
    int fields[FIELDS];
    if (!parse_report(report, is_old_form, fields))
        return false;
    int button = fields[0];
    bool was_dragging = reader->is_dragging;
    reader->is_dragging = button == (LEFT | MOVED);
    *mouse = (Mouse){MOUSE_CLICK, fields[1] - 1, fields[2] - 1};
    if (button == LEFT)
        take_click(reader, mouse);
    else if (button == WHEEL_UP || button == WHEEL_DOWN)
        mouse->kind = button == WHEEL_UP ? MOUSE_WHEEL_UP : MOUSE_WHEEL_DOWN;
    else if (reader->is_dragging || (button == RELEASED && was_dragging))
        mouse->kind = reader->is_dragging ? MOUSE_DRAG : MOUSE_DROP;
    else
        return false;
    return true;
}
