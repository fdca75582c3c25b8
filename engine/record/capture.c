#include "engine/record/capture.h"

#include "engine/base/units.h"

#include <ctype.h>
#include <inttypes.h>

#define BLANKS " \t\r\n"

#define CAPTURE_ROW(name, ...) [CAPTURE_##name] = {__VA_ARGS__},
const CaptureRow capture_rows[CAPTURE_SETTING_COUNT] = {CAPTURE_SETTINGS(CAPTURE_ROW)};

_Static_assert(MODE_EVENTS == 0 && MODE_SUMMARY == 1 && MODE_TREE == 2 && MODE_RING == 3,
               "the choices of the mode are in this order");

/* The runtime takes words and numbers in any letter case, and between any blanks. */
static char *plain_spelling(const char *text)
{
    char *plain = string_copy(text + strspn(text, BLANKS));
    for (size_t length = strlen(plain); length && strchr(BLANKS, plain[length - 1]);)
        plain[--length] = '\0';
    for (char *letter = plain; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return plain;
}

static bool find_choice(const CaptureRow *row, const char *word, uint64_t *index)
{
    StringList choices = {0};
    string_list_split(&choices, row->choices, "|");
    for (*index = 0; *index < choices.count && !string_equal(choices.items[*index], word);)
        ++*index;
    bool is_found = *index < choices.count;
    string_list_free(&choices);
    return is_found;
}

static bool parse_percentage(char *plain, double *value)
{
    if (string_ends_with(plain, "%"))
        plain[strlen(plain) - 1] = '\0';
    return parse_decimal(plain, value);
}

static bool parse(const CaptureRow *row, char *plain, CaptureValue *value)
{
    switch (row->type) {
    case VALUE_CHOICE:
        return find_choice(row, plain, &value->number);
    case VALUE_COUNT:
        return parse_count(plain, &value->number) && value->number >= row->least &&
               (!row->most || value->number <= row->most);
    case VALUE_DECIMAL:
        return parse_percentage(plain, &value->decimal);
    case VALUE_BUDGET:
        value->number = string_equal(plain, "off");
        return value->number || (parse_percentage(plain, &value->decimal) && value->decimal <= 100);
    case VALUE_DURATION:
        return parse_duration(plain, &value->number);
    default:
        return true;
    }
}

static char *spell(const CaptureRow *row, const CaptureValue *value, const char *typed,
                   const char *plain)
{
    if (row->type == VALUE_DURATION)
        return string_format("%" PRIu64 "ns", value->number);
    if (row->type == VALUE_BUDGET && !value->number)
        return string_format("%g", (double)(uint64_t)(value->decimal * 100 + 0.5) / 100);
    return string_copy(row->type == VALUE_TEXT || row->type == VALUE_LIST ? typed : plain);
}

static bool refuse(const CaptureRow *row, const char *text, Error *error)
{
    Text wanted = {0};
    if (row->type == VALUE_CHOICE)
        text_addf(&wanted, "one of %s", row->choices);
    else if (row->type == VALUE_COUNT && row->most)
        text_addf(&wanted, "%" PRIu64 " to %" PRIu64, row->least, row->most);
    else if (row->type == VALUE_COUNT)
        text_addf(&wanted, "a whole number, %" PRIu64 " or more", row->least);
    else if (row->type == VALUE_BUDGET)
        text_add(&wanted, "a percentage up to 100, or off");
    else
        text_add(&wanted, row->type == VALUE_DURATION ? "a time such as 20ms" : "a number");
    error_set(error, ERROR_USAGE, "%s%s takes %s, not '%s'", row->option ? "--" : "",
              row->option ? row->option : row->variable, wanted.data, text);
    text_free(&wanted);
    return false;
}

bool capture_set(Capture *capture, CaptureSetting setting, const char *text, Error *error)
{
    const CaptureRow *row = &capture_rows[setting];
    char *plain = plain_spelling(row->type == VALUE_FLAG ? "" : text);
    CaptureValue value = {0};
    bool ok = parse(row, plain, &value) || refuse(row, text, error);
    if (ok && row->type != VALUE_LIST) {
        capture_clear(capture, setting);
        capture->values[setting] = value;
    }
    if (ok)
        string_list_take(&capture->values[setting].words, spell(row, &value, text, plain));
    free(plain);
    return ok;
}

void capture_clear(Capture *capture, CaptureSetting setting)
{
    string_list_free(&capture->values[setting].words);
    capture->values[setting] = (CaptureValue){0};
}

/* The runtime wants a whole number and a unit of up to a second. */
static bool runtime_takes_duration(const char *text)
{
    char *plain = plain_spelling(text);
    const char *unit = plain + strspn(plain, "0123456789");
    unit += strspn(unit, BLANKS);
    bool takes = string_equal(unit + (*unit && strchr("num", *unit)), "s");
    free(plain);
    return takes;
}

/* A bad value stays in the environment, where the runtime names it and uses the default. */
Capture capture_with_environment(const Capture *capture)
{
    Capture whole = capture_copy(capture);
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++) {
        const CaptureRow *row = &capture_rows[setting];
        const char *text = row->variable ? getenv(row->variable) : NULL;
        if (text && !capture_has(&whole, setting) &&
            (row->type != VALUE_DURATION || runtime_takes_duration(text)))
            capture_set(&whole, setting, text, NULL);
    }
    return whole;
}

Capture capture_copy(const Capture *capture)
{
    Capture copy = *capture;
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++)
        copy.values[setting].words = string_list_copy(capture_list(capture, setting));
    return copy;
}

void capture_free(Capture *capture)
{
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++)
        capture_clear(capture, setting);
}

bool capture_has(const Capture *capture, CaptureSetting setting)
{
    return capture_list(capture, setting)->count;
}

uint64_t capture_number(const Capture *capture, CaptureSetting setting)
{
    return capture_has(capture, setting) ? capture->values[setting].number
                                         : (uint64_t)capture_rows[setting].fallback;
}

double capture_decimal(const Capture *capture, CaptureSetting setting)
{
    return capture_has(capture, setting) ? capture->values[setting].decimal
                                         : capture_rows[setting].fallback;
}

const char *capture_text(const Capture *capture, CaptureSetting setting)
{
    const char *text =
        capture_has(capture, setting) ? capture_list(capture, setting)->items[0] : "";
    return text[strspn(text, BLANKS)] ? text : NULL;
}

const StringList *capture_list(const Capture *capture, CaptureSetting setting)
{
    return &capture->values[setting].words;
}

CaptureMode capture_mode(const Capture *capture)
{
    return (CaptureMode)capture_number(capture, CAPTURE_MODE);
}

void capture_add_variables(const Capture *capture, StringList *variables)
{
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++)
        if (capture_rows[setting].variable && capture_has(capture, setting))
            string_list_addf(variables, "%s=%s", capture_rows[setting].variable,
                             capture_list(capture, setting)->items[0]);
}

void capture_set_variable(Capture *capture, const char *assignment)
{
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++) {
        const char *name = capture_rows[setting].variable;
        if (name && string_starts_with(assignment, name) && assignment[strlen(name)] == '=')
            capture_set(capture, setting, assignment + strlen(name) + 1, NULL);
    }
}

void capture_describe(const Capture *capture, CaptureSetting setting, Text *text)
{
    const CaptureRow *row = &capture_rows[setting];
    ARRAY_EACH(word, capture_list(capture, setting)) {
        if (row->option)
            text_addf(text, "--%s %s%s", row->option, *word, **word ? " " : "");
        else
            text_addf(text, "%s=%s ", row->variable, *word);
    }
}
