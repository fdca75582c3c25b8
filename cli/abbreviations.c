#include "cli/abbreviations.h"

#define ANALYZE_OPTIONS "exe top format addr2line subtract-overhead"

/* The Python tool's options. Never add one: it could make a script's abbreviation ambiguous. */
static const struct {
    const char *command, *options;
} inherited[] = {
    {"analyze", ANALYZE_OPTIONS},
    {"counters", "config exe dir out list"},
    {"diff", "key threshold fail-over"},
    {"doctor", "config dir"},
    {"flags", "config scan format compiler compiler-cmd print"},
    {"init", "build stream"},
    {"provision", "force"},
    {"run",
     "dir keep timeout mode max-mb max-events full threads clock config out " ANALYZE_OPTIONS},
    {"scan", "config"},
    {"select", "function depth threads list"},
    {"serve", "host port out max-mb seg-mb"},
    {"ui", "host port"},
};

void abbreviation_candidates(const char *command, const char *prefix, StringList *names)
{
    StringList options = {0};
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        if (string_equal(inherited[i].command, command))
            string_list_split(&options, inherited[i].options, " ");
    ARRAY_EACH(option, &options)
        if (*prefix && string_starts_with(*option, prefix))
            string_list_add(names, *option);
    string_list_free(&options);
}

bool abbreviates(const char *word, const char *option)
{
    return strlen(word) > strlen("--") && string_starts_with(option, word);
}
