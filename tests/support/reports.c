/* Reading JSON reports in tests. */
#include "tests/support/support.h"

#include "engine/base/array.h"

static ARRAY(cJSON *) kept;

const cJSON *parse_json(const char *text)
{
    cJSON *json = cJSON_ParseWithOpts(text, NULL, true);
    cr_assert_not_null(json, "not JSON:\n%.2000s", text);
    ARRAY_PUSH(&kept, json);
    return json;
}

const cJSON *analyze_json(const char *arguments)
{
    return parse_json(must("callsight analyze %s --format json --top 0", arguments));
}

const cJSON *json_member(const cJSON *object, const char *name)
{
    const cJSON *member = cJSON_GetObjectItemCaseSensitive(object, name);
    cr_assert_not_null(member, "no \"%s\" in %.2000s", name, cJSON_PrintUnformatted(object));
    return member;
}

double number_in(const cJSON *object, const char *name)
{
    const cJSON *member = json_member(object, name);
    cr_assert(cJSON_IsNumber(member), "\"%s\" is not a number", name);
    return cJSON_GetNumberValue(member);
}

const char *string_in(const cJSON *object, const char *name)
{
    const cJSON *member = json_member(object, name);
    cr_assert(cJSON_IsString(member), "\"%s\" is not a string", name);
    return cJSON_GetStringValue(member);
}

const cJSON *find_row(const cJSON *report, const char *function)
{
    for (const cJSON *row = json_member(report, "rows")->child; row; row = row->next)
        if (strcmp(string_in(row, "function"), function) == 0)
            return row;
    return NULL;
}

double row_number(const cJSON *report, const char *function, const char *field)
{
    const cJSON *row = find_row(report, function);
    cr_assert_not_null(row, "no row for %s in %.4000s", function, cJSON_PrintUnformatted(report));
    return number_in(row, field);
}

bool has_notice(const cJSON *report, const char *part)
{
    for (const cJSON *notice = json_member(report, "notices")->child; notice; notice = notice->next)
        if (strstr(cJSON_GetStringValue(notice), part))
            return true;
    return false;
}
