#include "engine/export/call_values.h"

#include "engine/base/utf8.h"

#include <inttypes.h>

void write_text_arguments(const CallNotes *notes, FILE *out)
{
    Text label = call_label(&(CallNotes){.arguments = notes->arguments});
    fputs(text_string(&label), out);
    text_free(&label);
}

static void json_value(JsonWriter *json, const char *key, const Argument *value)
{
    if (value->kind == ARGUMENT_NUMBER || value->kind == ARGUMENT_BOOL)
        json_literal(json, key, value->text);
    else
        json_string(json, key,
                    value->kind == ARGUMENT_POINTER && !value->number ? NULL : value->text);
}

void write_json_arguments(const CallNotes *notes, JsonWriter *json)
{
    CallValues arguments = call_arguments(notes);
    if (!arguments.count)
        return;
    size_t results = 0;
    json_begin_object(json, "args");
    ARRAY_EACH(argument, &arguments) {
        if (argument_is_result(argument))
            results++;
        else
            json_value(json, argument->name, argument);
    }
    json_end_object(json);
    if (results == 1 && string_equal(ARRAY_LAST(&arguments)->name, RESULT_NAME)) {
        json_value(json, "returned", ARRAY_LAST(&arguments));
    } else if (results) {
        json_begin_object(json, "returned");
        ARRAY_EACH(argument, &arguments)
            if (argument_is_result(argument))
                json_value(json, result_field_name(argument), argument);
        json_end_object(json);
    }
    call_values_free(&arguments);
}

void write_text_groups(const ValueGroups *groups, const char *word, Measure measure, FILE *out)
{
    fprintf(out, "\n%10s %9s %9s %9s %9s  ", "count", "p50", "p99", "max", "total");
    utf8_write_printable(out, word);
    fputc('\n', out);
    ARRAY_EACH(group, groups) {
        Text value = {0};
        argument_show(&group->value, &value);
        fprintf(out, "%10" PRIu64 " %9s %9s %9s %9s  %s\n", group->count,
                format_measure(measure, group->p50_ns).text,
                format_measure(measure, group->p99_ns).text,
                format_measure(measure, group->max_ns).text,
                format_measure(measure, group->total_ns).text, text_string(&value));
        text_free(&value);
    }
}

void write_json_groups(const ValueGroups *groups, Measure measure, JsonWriter *json)
{
    bool is_time = measure_is_time(measure);
    ARRAY_EACH(group, groups) {
        json_begin_object(json, NULL);
        json_value(json, "value", &group->value);
        json_integer(json, "count", group->count);
        json_integer(json, is_time ? "p50_ns" : "p50", group->p50_ns);
        json_integer(json, is_time ? "p99_ns" : "p99", group->p99_ns);
        json_integer(json, is_time ? "max_ns" : "max", group->max_ns);
        json_integer(json, is_time ? "total_ns" : "total", group->total_ns);
        json_end_object(json);
    }
}
