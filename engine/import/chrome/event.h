/* One object of a Chrome trace's list of events. */
#ifndef ENGINE_IMPORT_CHROME_EVENT_H
#define ENGINE_IMPORT_CHROME_EVENT_H

#include "engine/base/text.h"
#include "engine/import/source.h"

enum {
    MAX_CHROME_ARGUMENTS = 16
};

typedef struct {
    Text key, value;
} ChromeArgument;

/* Members are as json_read_scalar gives them, and empty where absent. All zeros is a new one, which
 * serves for any number of events. */
typedef struct {
    Text phase, name, category, time, duration, pid, tid;
    Text id, global_id;                             /* "id" or "id2.local"; "id2.global" */
    ChromeArgument arguments[MAX_CHROME_ARGUMENTS]; /* the first that are no lists or objects */
    size_t argument_count;
    Source *source;
} ChromeEvent;

/* False if the text is no JSON object. */
bool chrome_event_read(ChromeEvent *event, Source *source);
void chrome_event_free(ChromeEvent *event);

static inline Span span_of_text(const Text *text)
{
    return (Span){text_string(text), text_string(text) + text->length};
}

/* Empty if there is none. */
Span chrome_argument(const ChromeEvent *event, const char *key);

#endif
