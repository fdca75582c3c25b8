#include "engine/import/chrome/event.h"

#include "engine/import/json_reader.h"

static const struct {
    const char *key;
    size_t offset;
} members[] = {
    {"ph", offsetof(ChromeEvent, phase)},         {"ts", offsetof(ChromeEvent, time)},
    {"pid", offsetof(ChromeEvent, pid)},          {"tid", offsetof(ChromeEvent, tid)},
    {"name", offsetof(ChromeEvent, name)},        {"dur", offsetof(ChromeEvent, duration)},
    {"cat", offsetof(ChromeEvent, category)},     {"id", offsetof(ChromeEvent, id)},
    {"global", offsetof(ChromeEvent, global_id)},
};

static Text *member_at(ChromeEvent *event, size_t index)
{
    return (Text *)((char *)event + members[index].offset);
}

static bool is_at_scalar(Source *source)
{
    int c = json_peek(source);
    return c != '{' && c != '[';
}

static bool read_argument(void *context, const char *key)
{
    ChromeEvent *event = context;
    if (event->argument_count == MAX_CHROME_ARGUMENTS || !is_at_scalar(event->source))
        return json_skip_value(event->source);
    ChromeArgument *argument = &event->arguments[event->argument_count++];
    text_truncate(&argument->key, 0);
    text_add(&argument->key, key);
    return json_read_scalar(event->source, &argument->value);
}

static bool read_id(void *context, const char *key)
{
    ChromeEvent *event = context;
    if (!is_at_scalar(event->source))
        return json_skip_value(event->source);
    return json_read_scalar(event->source,
                            string_equal(key, "global") ? &event->global_id : &event->id);
}

static bool read_member(void *context, const char *key)
{
    ChromeEvent *event = context;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (strcmp(key, members[i].key) == 0 && is_at_scalar(event->source))
            return json_read_scalar(event->source, member_at(event, i));
    if (strcmp(key, "args") == 0 && json_peek(event->source) == '{')
        return json_read_object(event->source, read_argument, event);
    if (strcmp(key, "id2") == 0 && json_peek(event->source) == '{')
        return json_read_object(event->source, read_id, event);
    return json_skip_value(event->source);
}

bool chrome_event_read(ChromeEvent *event, Source *source)
{
    for (size_t i = 0; i < COUNT_OF(members); i++)
        text_truncate(member_at(event, i), 0);
    event->argument_count = 0;
    event->source = source;
    return json_read_object(source, read_member, event);
}

void chrome_event_free(ChromeEvent *event)
{
    for (size_t i = 0; i < COUNT_OF(members); i++)
        text_free(member_at(event, i));
    for (size_t i = 0; i < MAX_CHROME_ARGUMENTS; i++) {
        text_free(&event->arguments[i].key);
        text_free(&event->arguments[i].value);
    }
}

Span chrome_argument(const ChromeEvent *event, const char *key)
{
    for (size_t i = 0; i < event->argument_count; i++)
        if (string_equal(text_string(&event->arguments[i].key), key))
            return span_of_text(&event->arguments[i].value);
    return span_of("");
}
