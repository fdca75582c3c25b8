#include "tui/browser/help.h"

static void add_help_line(const Keymap *keymap, Action action, Text *text)
{
    if (keymap->bindings[action].count)
        keymap_describe(keymap, action, " ", text);
    else
        text_addf(text, ":%s", action_name(action));
    if (action >= ACTION_PANE_1 && action <= ACTION_PANE_9 && pane_at(action - ACTION_PANE_1))
        text_addf(text, "\t%s\n", pane_at(action - ACTION_PANE_1)->title);
    else
        text_addf(text, "\t%s\n", action_help(action));
}

static void add_heading(Text *text, const char *title)
{
    text_addf(text, "%s# %s\n", text->length ? "\n" : "", title);
}

void help_for_pane(const Keymap *keymap, const Pane *pane, Text *text)
{
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        if (!action_is_for_pane(action, pane->name))
            continue;
        if (!text->length)
            add_heading(text, pane->title);
        add_help_line(keymap, action, text);
    }
    const char *group = NULL;
    for (int i = 0; i < ACTION_COUNT - 1; i++) {
        Action action = action_after(pane->first_in_help, i);
        if (*action_panes(action))
            continue;
        if (!string_equal(group, action_group(action)))
            add_heading(text, group = action_group(action));
        add_help_line(keymap, action, text);
    }
}

static void add_keys_cell(const Keymap *keymap, Action action, Text *text)
{
    for (int i = 0; i < keymap->bindings[action].count; i++) {
        Key key = keymap->bindings[action].keys[i];
        text_addf(text, " `%s%s`", key == '|' ? "\\" : "", key_label(key).text);
    }
    text_add(text, " |");
}

static void add_differences(const Keymap *standard, const char *name, Text *text)
{
    Keymap keymap;
    keymap_load_built_in(&keymap, name);
    text_addf(text, "\n## Where `--keymap %s` differs\n\n| Keys | Action |\n|---|---|\n", name);
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        int count = keymap.bindings[action].count;
        if (count == standard->bindings[action].count &&
            !memcmp(keymap.bindings[action].keys, standard->bindings[action].keys,
                    count * sizeof(Key)))
            continue;
        text_add_char(text, '|');
        add_keys_cell(&keymap, action, text);
        text_addf(text, " `%s` |\n", action_name(action));
    }
}

void help_reference(const Keymap *keymap, Text *text)
{
    text_add(text, "# Keys\n\n"
                   "`callsight browse --list-keys` prints this page for your own keymap, and `make "
                   "docs/keys.md` writes it.\nThe action's name is the one for a "
                   "[keymap](reference.md#themes-and-keymaps) and for the command palette. Ctrl-C "
                   "always quits.\n");
    const char *group = NULL;
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        if (!string_equal(group, action_group(action)))
            text_addf(text, "\n## %s\n\n| Keys | Action | Does | Panes |\n|---|---|---|---|\n",
                      group = action_group(action));
        text_add_char(text, '|');
        add_keys_cell(keymap, action, text);
        text_addf(text, " `%s` | %s | %s |\n", action_name(action), action_help(action),
                  *action_panes(action) ? action_panes(action) : "all");
    }
    Keymap standard;
    keymap_load_built_in(&standard, "default");
    add_differences(&standard, "vim", text);
    add_differences(&standard, "emacs", text);
}
