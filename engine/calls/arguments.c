#include "engine/calls/arguments.h"

#include <inttypes.h>

CallValues call_arguments(const CallNotes *notes)
{
    CallValues values = {0};
    const Text *stored = &notes->arguments;
    uint16_t length;
    for (size_t at = 0; at + sizeof length <= stored->length; at += length) {
        memcpy(&length, stored->data + at, sizeof length);
        at += sizeof length;
        Argument argument;
        if (length <= stored->length - at && argument_decode(stored->data + at, length, &argument))
            ARRAY_PUSH(&values, argument);
    }
    return values;
}

static void add_zone_text(CallValues *values, const char *name, const Text *text)
{
    if (text->length)
        ARRAY_PUSH(values, (Argument){string_copy(name), ARGUMENT_TEXT, string_copy(text->data)});
}

CallValues call_values(const CallNotes *notes)
{
    CallValues values = call_arguments(notes);
    add_zone_text(&values, "name", &notes->name);
    add_zone_text(&values, "text", &notes->text);
    if (notes->has_value)
        ARRAY_PUSH(&values, (Argument){string_copy("value"), ARGUMENT_NUMBER,
                                       string_format("%" PRIu64, notes->value), notes->value});
    return values;
}

bool call_has_values(const CallNotes *notes)
{
    return notes->arguments.length || notes->name.length || notes->text.length || notes->has_value;
}

void call_values_free(CallValues *values)
{
    ARRAY_EACH(value, values)
        argument_free(value);
    ARRAY_FREE(values);
}

bool value_name_matches(const char *name, const char *word)
{
    if (string_equal(word, "returned") && string_equal(name, RESULT_NAME))
        return true;
    size_t before = strlen(name) - strlen(word);
    return string_ends_with(name, word) && (!before || strchr(".>", name[before - 1]));
}

const Argument *call_values_find(const CallValues *values, const char *word)
{
    const Argument *found = NULL;
    ARRAY_EACH(value, values) {
        if (string_equal(value->name, word))
            return value;
        if (!found && value_name_matches(value->name, word))
            found = value;
    }
    return found;
}

const char *result_field_name(const Argument *field)
{
    const char *rest = field->name + strlen(RESULT_NAME);
    return *field->name == '*' || !*rest || *rest == '['
               ? field->name
               : rest + (*rest == '.' ? 1 : strspn(rest, "->"));
}

static void show_list(const CallValues *arguments, bool of_result, Text *text)
{
    const char *separator = "";
    ARRAY_EACH(argument, arguments) {
        if (argument_is_result(argument) != of_result)
            continue;
        text_addf(text, "%s%s=", separator,
                  of_result ? result_field_name(argument) : argument->name);
        argument_show(argument, text);
        separator = ", ";
    }
}

void call_show_arguments(const CallValues *arguments, Text *text)
{
    show_list(arguments, false, text);
}

bool call_show_result(const CallValues *arguments, Text *text)
{
    size_t count = 0;
    ARRAY_EACH(argument, arguments)
        count += argument_is_result(argument);
    if (count == 1 && string_equal(ARRAY_LAST(arguments)->name, RESULT_NAME)) {
        argument_show(ARRAY_LAST(arguments), text);
    } else if (count) {
        text_add_char(text, '{');
        show_list(arguments, true, text);
        text_add_char(text, '}');
    }
    return count > 0;
}

Text call_label(const CallNotes *notes)
{
    Text label = {0}, result = {0}, caption = call_caption(notes);
    CallValues arguments = call_arguments(notes);
    if (arguments.count) {
        text_add_char(&label, '(');
        call_show_arguments(&arguments, &label);
        text_add_char(&label, ')');
    }
    if (call_show_result(&arguments, &result))
        text_addf(&label, " = %s", result.data);
    if (caption.length)
        text_addf(&label, "%s%s", label.length ? " " : "", caption.data);
    call_values_free(&arguments);
    text_free(&caption);
    text_free(&result);
    return label;
}
