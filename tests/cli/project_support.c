#include "tests/cli/project_support.h"

#include "engine/base/text.h"

void write_sample_project(void)
{
    write_file("inc/util.h", "static __inline__ int clamp(int x) { return x & 7; }\n");
    write_file("src/rng.c", "int rng(void) { return 4; }\n");
    write_file("src/prng.c", "#include \"../inc/util.h\"\nint prng(void) { return clamp(9); }\n");
    write_file("src/main.c",
               "#include <stdio.h>\nint rng(void), prng(void);\n"
               "void callback(void) {}\nvoid (*volatile hook)(void) = callback;\n"
               "void step_done(void) {}\n"
               "void step(void) { rng(); prng(); hook(); step_done(); }\n"
               "int main(void) { step(); step(); step(); return puts(\"done\") < 0; }\n");
}

const char *calls_made_by(const char *program)
{
    cr_assert_str_eq(must("rm -rf traces && TRACE_ENABLE=1 %s", program), "done\n");
    StringList counts = {0};
    const cJSON *row;
    cJSON_ArrayForEach(row, json_member(analyze_json("traces"), "rows"))
        string_list_addf(&counts, "%s=%.0f ", string_in(row, "function"), number_in(row, "calls"));
    string_list_sort(&counts);
    char *joined = string_list_join(&counts, "");
    const char *result = formatted("%s", joined);
    free(joined);
    string_list_free(&counts);
    return result;
}
