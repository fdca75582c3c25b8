/* Both inputs begin with a line that a user types. After an expression for --args comes a binary,
 * and after a condition for --where come the stored arguments of a call. */
#include "runtime/format/arguments.h"
#include "engine/query/where.h"
#include "engine/symbols/arguments/plan.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_FUNCTIONS = 8
};

static char *take_line(const char **data, size_t *size)
{
    const char *end = *size ? memchr(*data, '\n', *size) : NULL;
    size_t length = end ? (size_t)(end - *data) : 0;
    char *line = string_copy_bytes(end ? *data : "", length);
    if (end) {
        *data = end + 1;
        *size -= length + 1;
    }
    return line;
}

/* The runtime trusts the plan. */
static void check_value(const struct trace_probe_value *value)
{
    PROMISE(value->name.count <= TRACE_VALUE_NAME_MAX);
    if (value->kind >= TRACE_VALUE_REMOVED)
        return;
    PROMISE(value->size <= 16);
    const struct trace_place *places[] = {&value->first, &value->second};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        PROMISE(places[i]->word < TRACE_REGISTER_WORDS && places[i]->size <= 8 &&
                places[i]->last_size <= 8 && places[i]->hop_count <= COUNT_OF(places[i]->hops));
}

static void check_probes(const Text *plan, struct trace_span span)
{
    const struct trace_probe *probes = (const void *)(plan->data + span.offset);
    for (const struct trace_probe *probe = probes; probe < probes + span.count; probe++) {
        const struct trace_probe_value *values = (const void *)(plan->data + probe->values.offset);
        PROMISE(probe->values.count <= TRACE_PROBE_VALUES_MAX);
        for (uint32_t i = 0; i < probe->values.count; i++)
            check_value(&values[i]);
    }
}

static bool plan_functions(Binary *binary, const char *expression)
{
    ArgumentPlan *plan = argument_plan_create();
    bool accepted = false;
    for (size_t i = 0; i < MIN(binary_function_count(binary), (size_t)MOST_FUNCTIONS); i++) {
        BinaryFunction function = binary_function_at(binary, i);
        Error error = {0};
        accepted |= fuzz_verdict(
            argument_plan_add(plan, binary, "input", &function, expression, &error), &error);
    }
    Text bytes = argument_plan_bytes(plan);
    const struct trace_probes *header = (const void *)bytes.data;
    for (uint32_t i = 0; header && i < header->functions.count; i++) {
        const struct trace_probed_function *functions =
            (const void *)(bytes.data + header->functions.offset);
        check_probes(&bytes, functions[i].probes);
    }
    text_free(&bytes);
    argument_plan_free(plan);
    return accepted;
}

bool fuzz_arguments(const char *data, size_t size)
{
    char *expression = take_line(&data, &size);
    fuzz_save("input", data, size);
    Binary *binary = binary_open("input", NULL, NULL);
    bool accepted = binary && plan_functions(binary, expression);
    binary_close(binary);
    free(expression);
    return accepted;
}

bool fuzz_condition(const char *data, size_t size)
{
    char *condition = take_line(&data, &size);
    CallNotes notes = {0};
    if (size)
        text_add_bytes(&notes.arguments, data, size);
    Text label = call_label(&notes);
    for (size_t i = 0; i < label.length; i++)
        PROMISE((unsigned char)label.data[i] >= ' ');
    Error error = {0};
    Where where;
    CallValues values = call_values(&notes);
    bool accepted = fuzz_verdict(where_parse(&where, condition, &error), &error);
    PROMISE(!accepted || !where_holds(&where, &values) || call_values_find(&values, where.name));
    where_free(&where);
    call_values_free(&values);
    text_free(&label);
    call_notes_free(&notes);
    free(condition);
    return accepted;
}
