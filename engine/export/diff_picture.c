/* A comparison as a differential flame graph. */
#include "engine/export/diff_output.h"
#include "engine/export/flame_picture.h"
#include "engine/query/diff/flame.h"

#include <math.h>

static uint32_t color_of(double heat)
{
    if (heat == 0)
        return 0xe2e5e9;
    uint32_t pale = (uint32_t)lround(205 - 105 * fabs(heat));
    return heat > 0 ? 0xff0000 | pale << 8 | pale : pale << 16 | (pale + 25) << 8 | 0xff;
}

static void write_box(const FlamePicture *picture, const Diff *diff, FlameBox box,
                      const PathChange *change)
{
    const DiffReport *report = diff->current;
    char *tooltip = string_format(
        "%s (%s to %s, %s)", change->function, diff_format_amount(report, change->base_total).text,
        diff_format_amount(report, change->total).text,
        format_percent_change(percent_change(change->base_total, change->total)).text);
    char *own = string_format(
        "its own: %s to %s%s", diff_format_amount(report, change->base_self).text,
        diff_format_amount(report, change->self).text,
        change->heat == 0 && change->self != change->base_self ? ", within noise" : "");
    flame_picture_box(picture, box,
                      change->heat > 0   ? "+ "
                      : change->heat < 0 ? "- "
                                         : "",
                      change->function, tooltip, own, color_of(change->heat));
    free(own);
    free(tooltip);
}

bool diff_write_svg(const Diff *diff, FILE *out, Error *error)
{
    DiffFlame flame;
    bool ok = diff_flame_create(diff, &flame, error);
    if (ok) {
        FlamePicture picture = flame_picture_lay_out(&flame.tree, out);
        char *title = string_format("%s against %s", diff->current->name, diff->base->name);
        char *caption = string_format(
            "By %s. Red grew and blue shrank in the box's own code; grey is within noise. A box is "
            "as wide as its larger side.",
            diff->current->key);
        flame_picture_begin(&picture, title, caption, &diff->warnings);
        ARRAY_EACH(box, &picture.boxes)
            write_box(&picture, diff, *box, &flame.changes.items[box->node - flame.tree.items]);
        flame_picture_end(&picture);
        free(caption);
        free(title);
    }
    diff_flame_free(&flame);
    return ok;
}
