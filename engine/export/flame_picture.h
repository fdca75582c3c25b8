/* What flame graphs in SVG share: the layout of a tree, and writing boxes and text. They have
 * tooltips but no script, so they show wherever images do. */
#ifndef ENGINE_EXPORT_FLAME_PICTURE_H
#define ENGINE_EXPORT_FLAME_PICTURE_H

#include "engine/query/tree.h"

#include <stdio.h>

enum {
    FLAME_GRAPH_WIDTH = 1176,
    FLAME_MAX_ROWS = 256
};

typedef struct {
    const TreeNode *node;
    double x, width;
} FlameBox;

typedef struct {
    FILE *out;
    ARRAY(FlameBox) boxes;
    uint32_t rows;
    bool is_too_deep;
    size_t bottom;
} FlamePicture;

FlamePicture flame_picture_lay_out(const CallTree *tree, FILE *out);
/* Everything above the graph. */
void flame_picture_begin(FlamePicture *picture, const char *title, const char *caption,
                         const StringList *notices);
/* `mark` goes before the name if there is room, and may be "". */
void flame_picture_box(const FlamePicture *picture, FlameBox box, const char *mark,
                       const char *name, const char *tooltip, const char *second_line,
                       uint32_t color);
/* Frees it too. */
void flame_picture_end(FlamePicture *picture);

#endif
