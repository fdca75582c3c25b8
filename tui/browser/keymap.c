#include "tui/browser/keymap.h"

#include "engine/base/nearest.h"
#include "tui/term/settings.h"

static bool refuse_action(const char *name, Error *error)
{
    Nearest nearest = {.word = name};
    for (int action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
        nearest_offer(&nearest, action_name((Action)action));
    return settings_refuse_word("action", name, nearest.best,
                                "`callsight browse --list-keys` names them all", error);
}

/* A file takes a key away from what its base used it for, but may not use one twice itself. */
static bool take_key(Keymap *keymap, int file, Action action, Key key, Error *error)
{
    for (int other = ACTION_NONE + 1; other < ACTION_COUNT; other++) {
        __typeof__(*keymap->bindings) *binding = &keymap->bindings[other];
        int at = 0;
        while (at < binding->count && binding->keys[at] != key)
            at++;
        if (at == binding->count || !actions_collide(action, (Action)other))
            continue;
        if (binding->file == file && other != (int)action) {
            error_set(error, ERROR_BAD_INPUT, "the key %s is already given to %s",
                      key_label(key).text, action_name((Action)other));
            return error_hint(error, "remove one of the two");
        }
        memmove(&binding->keys[at], &binding->keys[at + 1], (--binding->count - at) * sizeof key);
    }
    keymap->bindings[action].keys[keymap->bindings[action].count++] = key;
    return true;
}

static bool apply_line(void *context, int file, const char *name, const StringList *words,
                       Error *error)
{
    Keymap *keymap = context;
    Action action = action_named(name);
    if (!action)
        return refuse_action(name, error);
    if (words->count > MAX_KEYS_AN_ACTION)
        return error_set(error, ERROR_BAD_INPUT, "an action can have at most %d keys",
                         MAX_KEYS_AN_ACTION);
    keymap->bindings[action].count = 0;
    keymap->bindings[action].file = file;
    ARRAY_EACH(word, words) {
        Key key = key_named(*word);
        if (!key)
            return settings_refuse_word("key", *word, NULL,
                                        "write keys such as x, enter, pgdn, f5, ctrl-d or alt-v, "
                                        "with spaces between them",
                                        error);
        if (key == CONTROL('c'))
            return error_set(error, ERROR_BAD_INPUT, "ctrl-c always quits, and cannot be bound");
        if (!take_key(keymap, file, action, key, error))
            return false;
    }
    return true;
}

static SettingsReader reader_for(Keymap *keymap)
{
    *keymap = (Keymap){0};
    return (SettingsReader){"keymap", "default", keymap, apply_line};
}

void keymap_load_built_in(Keymap *keymap, const char *name)
{
    SettingsReader reader = reader_for(keymap);
    settings_read_built_in(&reader, name);
}

bool keymap_load(Keymap *keymap, const char *choice, Error *error)
{
    SettingsReader reader = reader_for(keymap);
    if (settings_read(&reader, choice, error))
        return true;
    keymap_load_built_in(keymap, reader.standard);
    return false;
}

Action keymap_action(const Keymap *keymap, Key key, const char *pane)
{
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
        for (int i = 0; i < keymap->bindings[action].count; i++)
            if (keymap->bindings[action].keys[i] == key &&
                (pane ? action_is_for_pane(action, pane) : !*action_panes(action)))
                return action;
    return ACTION_NONE;
}

void keymap_describe(const Keymap *keymap, Action action, const char *separator, Text *text)
{
    for (int i = 0; i < keymap->bindings[action].count; i++)
        text_addf(text, "%s%s", i ? separator : "",
                  key_label(keymap->bindings[action].keys[i]).text);
}
