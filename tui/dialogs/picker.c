/* A list that typing narrows, by fuzzy match. */
#include "tui/dialogs/dialog.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/line_editor.h"
#include "tui/widgets/list.h"

#include <ctype.h>
#include <strings.h>

typedef struct {
    Choice *choice;
    int cost;
} Match;

typedef struct {
    Dialog dialog;
    Picker picker; /* owns its title */
    int label_width, note_width;
    LineEditor query;
    ARRAY(Match) matches;
    List list;
    Canvas rows;
} OpenPicker;

/* Lower is better: the whole label, then the start of a word, then any part, then its letters in
 * order. -1 is no match. */
static int match_cost(const char *label, const char *query)
{
    const char *found = strcasestr(label, query);
    int length = (int)MIN(strlen(label), 99);
    if (found == label)
        return strcasecmp(label, query) == 0 ? 0 : 100 + length;
    if (found)
        return (isalnum((unsigned char)found[-1]) ? 300 : 200) + length;
    int gaps = 0;
    for (const char *previous = NULL; *query; query++) {
        while (*label && tolower((unsigned char)*label) != tolower((unsigned char)*query))
            label++;
        if (!*label)
            return -1;
        gaps += previous && label != previous + 1;
        previous = label++;
    }
    return 400 + 100 * gaps + length;
}

static int compare_matches(const void *left, const void *right)
{
    const Match *a = left, *b = right;
    return a->cost != b->cost ? COMPARE(a->cost, b->cost) : COMPARE(a->choice, b->choice);
}

static void find_matches(OpenPicker *open)
{
    const char *query = text_string(&open->query.text);
    open->matches.count = 0;
    ARRAY_EACH(choice, &open->picker.choices) {
        int cost = *query ? match_cost(choice->label, query) : 0;
        if (cost < 0 && strcasestr(choice->note, query))
            cost = 10000;
        if (cost >= 0)
            ARRAY_PUSH(&open->matches, (Match){choice, cost});
    }
    ARRAY_SORT(&open->matches, compare_matches);
    open->list = (List){.count = open->matches.count};
}

static void draw_choice(const OpenPicker *open, Canvas row, const Choice *choice)
{
    int x = 1;
    if (open->picker.pick_many)
        x = canvas_text(row, x, 0, ROLE_KEY, choice->is_ticked ? "[x] " : "[ ] ");
    int room = MAX(row.width - x - open->label_width - 2, row.width / 3);
    Canvas right = canvas_take_right(&row, MIN(open->note_width, room));
    canvas_text(right, 0, 0, ROLE_DIM, choice->note);
    canvas_text_squeezed(row, x, 0, row.width - x - 1, ROLE_TEXT, choice->label);
}

static void draw(Dialog *dialog, Canvas screen)
{
    OpenPicker *open = (OpenPicker *)dialog;
    int rows = (int)MIN(MAX(open->picker.choices.count, 1), 24);
    int width =
        MAX(MAX(40, text_width(open->picker.title) + 6), open->label_width + open->note_width + 10);
    Canvas inside = dialog_frame(screen, MIN(width, 100), rows + 2, open->picker.title);
    Canvas query = canvas_take_top(&inside, 1);
    canvas_take_left(&query, canvas_text(query, 1, 0, ROLE_KEY, "› "));
    line_editor_draw(&open->query, query, "type to narrow");
    draw_rule(canvas_take_top(&inside, 1), NULL);
    list_layout(&open->list, inside);
    for (size_t i = open->list.top; i < list_end(&open->list); i++)
        draw_choice(open, canvas_inset(canvas_row(inside, (int)(i - open->list.top)), 1),
                    open->matches.items[i].choice);
    if (!open->matches.count)
        canvas_text(inside, 2, 0, ROLE_DIM, "nothing matches");
    list_draw_cursor(&open->list, inside, true);
    open->rows = inside;
    canvas_text(screen, 1, screen.height - 1, ROLE_DIM,
                open->picker.pick_many ? "space tick  ctrl-a all or none  enter apply  esc cancel"
                                       : "↑↓ move  enter choose  esc cancel");
}

static void destroy(Dialog *dialog)
{
    OpenPicker *open = (OpenPicker *)dialog;
    free((char *)open->picker.title);
    ARRAY_EACH(choice, &open->picker.choices) {
        free(choice->label);
        free(choice->note);
    }
    ARRAY_FREE(&open->picker.choices);
    text_free(&open->query.text);
    ARRAY_FREE(&open->matches);
    free(open);
}

static void answer(OpenPicker *open)
{
    const Picker *picker = &open->picker;
    dialog_detach(&open->dialog);
    Choice *choice = open->matches.items[open->list.cursor].choice;
    bool has_ticked = false;
    ARRAY_EACH(each, &picker->choices)
        has_ticked |= each->is_ticked;
    /* With nothing ticked, Enter means the one under the cursor. */
    choice->is_ticked |= !has_ticked;
    if (picker->pick_many)
        picker->pick_many(picker->context, picker->choices.items, picker->choices.count);
    else
        picker->pick(picker->context, choice);
    destroy(&open->dialog);
}

static void tick_all(OpenPicker *open)
{
    bool has_unticked = false;
    ARRAY_EACH(match, &open->matches)
        has_unticked |= !match->choice->is_ticked;
    ARRAY_EACH(match, &open->matches)
        match->choice->is_ticked = has_unticked;
}

/* Letters are typed here, so moving does not follow the keymap. */
static Action movement_of(Key key)
{
    if (key == INPUT_UP || key == INPUT_SHIFT_TAB || key == CONTROL('p'))
        return ACTION_UP;
    if (key == INPUT_DOWN || key == INPUT_TAB || key == CONTROL('n'))
        return ACTION_DOWN;
    return key == INPUT_PAGE_UP     ? ACTION_PAGE_UP
           : key == INPUT_PAGE_DOWN ? ACTION_PAGE_DOWN
                                    : ACTION_NONE;
}

static void take_key(Dialog *dialog, Key key)
{
    OpenPicker *open = (OpenPicker *)dialog;
    bool can_tick = open->picker.pick_many && open->matches.count;
    if (key == INPUT_ESCAPE || key == CONTROL('g'))
        dialog_close(dialog->browser);
    else if (key == INPUT_ENTER && open->matches.count)
        answer(open);
    else if (key == ' ' && can_tick)
        open->matches.items[open->list.cursor].choice->is_ticked ^= true;
    else if (key == CONTROL('a') && can_tick)
        tick_all(open);
    else if (!list_handle(&open->list, movement_of(key)) && line_editor_key(&open->query, key))
        find_matches(open);
}

static void take_paste(Dialog *dialog, const char *text)
{
    line_editor_paste(&((OpenPicker *)dialog)->query, text);
    find_matches((OpenPicker *)dialog);
}

static void take_mouse(Dialog *dialog, Mouse mouse)
{
    OpenPicker *open = (OpenPicker *)dialog;
    bool is_beside = mouse.x < open->rows.left || mouse.x >= open->rows.left + open->rows.width;
    if (mouse.kind == MOUSE_WHEEL_UP || mouse.kind == MOUSE_WHEEL_DOWN)
        list_handle(&open->list, mouse.kind == MOUSE_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
    else if (is_beside)
        dialog_close(dialog->browser);
    else if (list_click(&open->list, mouse.y - open->rows.top))
        take_key(dialog, open->picker.pick_many ? ' ' : INPUT_ENTER);
}

Choice *picker_add(Picker *picker, const char *label, const char *note)
{
    Choice choice = {string_copy(label), string_copy(note ? note : ""), picker->choices.count};
    ARRAY_PUSH(&picker->choices, choice);
    return ARRAY_LAST(&picker->choices);
}

void browser_pick(Browser *browser, const Picker *picker)
{
    OpenPicker *open = NEW(OpenPicker);
    open->dialog = (Dialog){draw, take_key, take_mouse, destroy, take_paste};
    open->picker = *picker;
    open->picker.title = string_copy(picker->title);
    ARRAY_EACH(choice, &picker->choices) {
        open->label_width = MAX(open->label_width, text_width(choice->label));
        open->note_width = MAX(open->note_width, text_width(choice->note));
    }
    find_matches(open);
    list_move_to(&open->list, picker->initial);
    dialog_open(browser, &open->dialog);
}
