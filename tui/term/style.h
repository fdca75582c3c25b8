/* How a cell looks. Panes name a role; the theme decides what that means on this terminal. */
#ifndef TUI_TERM_STYLE_H
#define TUI_TERM_STYLE_H

#include <stdint.h>

/* The second word is the role's name in a theme file. */
#define ROLES(ROLE)                                                                                \
    ROLE(TEXT, "text")                                                                             \
    ROLE(DIM, "dim")                                                                               \
    ROLE(STRONG, "strong")                                                                         \
    ROLE(TITLE, "title")                                                                           \
    ROLE(BORDER, "border")                                                                         \
    ROLE(HEADING, "heading")                                                                       \
    ROLE(SORTED, "sorted-heading")                                                                 \
    ROLE(HEADER, "header")                                                                         \
    ROLE(BRAND, "brand")                                                                           \
    ROLE(FILTER, "filter")                                                                         \
    ROLE(TAB, "tab")                                                                               \
    ROLE(TAB_ACTIVE, "tab-active")                                                                 \
    ROLE(KEY, "key")                                                                               \
    ROLE(SELECTED, "selected")                                                                     \
    ROLE(MARKED, "marked")                                                                         \
    ROLE(MATCH, "match")                                                                           \
    ROLE(LOCATION, "location")                                                                     \
    ROLE(ZONE, "zone")                                                                             \
    ROLE(BAR, "bar")                                                                               \
    ROLE(WARM, "warm")                                                                             \
    ROLE(HOT, "hot")                                                                               \
    ROLE(BLOCKED, "blocked")                                                                       \
    ROLE(PREEMPTED, "preempted")                                                                   \
    ROLE(GOOD, "good")                                                                             \
    ROLE(WARNING, "warning")                                                                       \
    ROLE(BAD, "bad")                                                                               \
    ROLE(FOLDED, "folded")                                                                         \
    ROLE(BLOCK_1, "block-1")                                                                       \
    ROLE(BLOCK_2, "block-2")                                                                       \
    ROLE(BLOCK_3, "block-3")                                                                       \
    ROLE(BLOCK_4, "block-4")                                                                       \
    ROLE(BLOCK_5, "block-5")                                                                       \
    ROLE(BLOCK_6, "block-6")                                                                       \
    ROLE(BLOCK_SELECTED, "block-selected")

#define DECLARE_ROLE(id, name) ROLE_##id,
typedef enum {
    ROLES(DECLARE_ROLE) ROLE_COUNT
} Role;
#undef DECLARE_ROLE

/* A Role is a Style. The functions below add to it. */
typedef uint64_t Style;

/* `style` with whatever the theme sets for `overlay` on top, as for the cursor's row. */
Style style_under(Style style, Role overlay);
/* With a colour that the traced program chose (0xRRGGBB; 0 is none). It replaces the background of
 * a block role and the foreground of any other, where the terminal has 256 colours. */
Style style_tinted(Style style, uint32_t color);

/* The filled background of a call in a chart: one function keeps its colour in all panes, unless
 * the block `above` has that colour, and the two would merge. */
Role role_of_block(const char *function_name, Role above);
/* ROLE_HOT, ROLE_WARM or ROLE_TEXT for a share of the whole, from 0 to 1. */
Role role_of_share(double share);

static inline Role style_role(Style style)
{
    return (Role)(style & 0xff);
}

/* ROLE_TEXT if there is none. */
static inline Role style_overlay(Style style)
{
    return (Role)(style >> 8 & 0xff);
}

static inline uint32_t style_tint(Style style)
{
    return (uint32_t)(style >> 16);
}

#endif
