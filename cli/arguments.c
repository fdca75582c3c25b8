/* Parses a command line against a command's option tables. */
#include "cli/command.h"

#include "engine/base/nearest.h"
#include "engine/base/units.h"

static const Option help_option = {"help", OPTION_FLAG, .letter = 'h'};

void option_choices(const Option *option, StringList *choices)
{
    if (!option->choice_at)
        string_list_split(choices, option->value, "|");
    for (size_t i = 0; option->choice_at && option->choice_at(i); i++)
        string_list_add(choices, option->choice_at(i));
}

/* By `letter` if that is not 0. */
static const Option *find_option(const Command *command, const char *name, char letter)
{
    const Option *option;
    for (size_t i = 0; (option = command_option(command, i)); i++)
        if (letter ? option->letter == letter : strcmp(option->name, name) == 0)
            return option;
    return letter == help_option.letter ? &help_option : NULL;
}

static bool check_choice(const Option *option, const char *value, Error *error)
{
    StringList choices = {0};
    option_choices(option, &choices);
    bool known = string_list_has(&choices, value);
    if (!known) {
        char *listed = string_list_join(&choices, ", ");
        error_set(error, ERROR_USAGE, "--%s cannot be '%s'", option->name, value);
        error_hint(error, "choose one of: %s", listed);
        free(listed);
    }
    string_list_free(&choices);
    return known;
}

/* A percentage may have its sign. */
static bool read_decimal(const Option *option, const char *text, double *value)
{
    bool has_sign = string_equal(option->value, "PCT") && string_ends_with(text, "%");
    char *number = string_copy_bytes(text, strlen(text) - has_sign);
    bool ok = parse_decimal(number, value);
    free(number);
    return ok;
}

static bool check_value(const Option *option, const char *value, Error *error)
{
    uint64_t whole;
    double decimal;
    const char *wanted = NULL;
    if (option->type == OPTION_CHOICE)
        return check_choice(option, value, error);
    if (option->type == OPTION_COUNT && !parse_count(value, &whole))
        wanted = "a whole number, 0 or more";
    else if (option->type == OPTION_DECIMAL && !read_decimal(option, value, &decimal))
        wanted = "a number, 0 or more, such as 2.5";
    else if (option->type == OPTION_DURATION && !parse_duration(value, &whole))
        wanted = "a time such as 1.5s, 20ms or 300us";
    else if (option->type == OPTION_PATH && !value[0])
        wanted = "a path";
    if (!wanted)
        return true;
    error_set(error, ERROR_USAGE, "--%s cannot be '%s'", option->name, value);
    return error_hint(error, "give %s", wanted);
}

static void refuse_unknown(const Command *command, const char *dashes, const char *name,
                           Error *error)
{
    Nearest nearest = {.word = name};
    const Option *option;
    for (size_t i = 0; (option = command_option(command, i)); i++)
        nearest_offer(&nearest, option->name);
    error_set(error, ERROR_USAGE, "%s has no option '%s%s'", command->name, dashes, name);
    if (nearest.best && strlen(name) > 1)
        error_hint(error, "did you mean --%s?", nearest.best);
    else
        error_hint(error, "see `callsight %s --help`", command->name);
}

static const Option *find_abbreviated(const Command *command, const char *prefix, Error *error)
{
    StringList names = {0};
    const Option *option = NULL, *each = &help_option;
    for (size_t i = 0; each && *prefix; each = command_option(command, i++))
        if (string_starts_with(each->name, prefix)) {
            string_list_add(&names, each->name);
            option = names.count == 1 ? each : NULL;
        }
    if (names.count > 1) {
        char *listed = string_list_join(&names, " or --");
        error_set(error, ERROR_USAGE, "--%s is ambiguous", prefix);
        error_hint(error, "write --%s", listed);
        free(listed);
    } else if (!option) {
        refuse_unknown(command, "--", prefix, error);
    }
    string_list_free(&names);
    return option;
}

/* Finds the option that `word` names, and the value attached to it, if any. */
static const Option *identify(const Command *command, const char *word, const char **attached,
                              Error *error)
{
    bool is_long = word[1] == '-';
    const char *start = word + (is_long ? 2 : 1);
    char *name = string_copy_bytes(start, strcspn(start, "="));
    const Option *option = find_option(command, name, is_long ? '\0' : word[1]);
    if (!option && is_long)
        option = find_abbreviated(command, name, error);
    else if (!option)
        refuse_unknown(command, "-", name, error);
    const char *rest = start + (is_long ? strlen(name) : 1);
    *attached = *rest == '=' ? rest + 1 : *rest ? rest : NULL;
    free(name);
    return option;
}

/* Leaves `*words` at the last word used. */
static bool take_option(Arguments *arguments, char *const **words, Error *error)
{
    const char *value = NULL;
    const Option *option = identify(arguments->command, **words, &value, error);
    if (!option)
        return false;
    if (option->type == OPTION_FLAG && value) {
        error_set(error, ERROR_USAGE, "--%s takes no value", option->name);
        return error_hint(error, "write just --%s", option->name);
    }
    if (option->type != OPTION_FLAG && !value) {
        value = (*words)[1];
        if (!value || strcmp(value, "--") == 0) {
            error_set(error, ERROR_USAGE, "--%s needs a value", option->name);
            return error_hint(error, "write --%s %s", option->name, option->value);
        }
        ++*words;
    }
    if (value && !check_value(option, value, error))
        return false;
    arguments->wants_help = option == &help_option;
    ARRAY_PUSH(&arguments->given, (GivenOption){option, value});
    return true;
}

static bool check_operands(const Arguments *arguments, Error *error)
{
    const Command *command = arguments->command;
    int count = (int)arguments->operands.count;
    if (count < command->min_operands)
        error_set(error, ERROR_USAGE, "%s needs more arguments", command->name);
    else if (command->max_operands != ANY_NUMBER && count > command->max_operands)
        error_set(error, ERROR_USAGE, "unexpected argument '%s'",
                  arguments->operands.items[command->max_operands]);
    else
        return true;
    return error_hint(error, "usage: callsight %s [options] %s", command->name,
                      command->operands ? command->operands : "");
}

bool arguments_parse(Arguments *arguments, const Command *command, char *const *words, Error *error)
{
    *arguments = (Arguments){.command = command};
    bool options_ended = false;
    bool saw_dashes = false;
    for (; *words && !arguments->wants_help; words++) {
        const char *word = *words;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            string_list_add(&arguments->operands, word);
            arguments->operands_before_dashes += !saw_dashes;
            options_ended |= command->operands_are_a_command;
        } else if (strcmp(word, "--") == 0) {
            options_ended = saw_dashes = true;
        } else if (!take_option(arguments, &words, error)) {
            return false;
        }
    }
    return arguments->wants_help || check_operands(arguments, error);
}

void arguments_free(Arguments *arguments)
{
    ARRAY_FREE(&arguments->given);
    string_list_free(&arguments->operands);
}

static const GivenOption *last_given(const Arguments *arguments, const char *name)
{
    for (size_t i = arguments->given.count; i-- > 0;)
        if (strcmp(arguments->given.items[i].option->name, name) == 0)
            return &arguments->given.items[i];
    return NULL;
}

bool argument_given(const Arguments *arguments, const char *name)
{
    return last_given(arguments, name) != NULL;
}

const char *argument_text(const Arguments *arguments, const char *name)
{
    const GivenOption *given = last_given(arguments, name);
    if (given)
        return given->value;
    const Option *option = find_option(arguments->command, name, '\0');
    return option ? option->fallback : NULL;
}

uint64_t argument_count(const Arguments *arguments, const char *name)
{
    const char *text = argument_text(arguments, name);
    uint64_t count;
    return text && parse_count(text, &count) ? count : 0;
}

double argument_decimal(const Arguments *arguments, const char *name)
{
    const char *text = argument_text(arguments, name);
    const Option *option = find_option(arguments->command, name, '\0');
    double value;
    return text && option && read_decimal(option, text, &value) ? value : 0;
}

uint64_t argument_duration(const Arguments *arguments, const char *name)
{
    const char *text = argument_text(arguments, name);
    uint64_t ns;
    return text && parse_duration(text, &ns) ? ns : 0;
}

void argument_list(const Arguments *arguments, const char *name, StringList *values)
{
    ARRAY_EACH(given, &arguments->given)
        if (strcmp(given->option->name, name) == 0)
            string_list_add(values, given->value);
}

const char *argument_operand(const Arguments *arguments, size_t index, const char *fallback)
{
    return index < arguments->operands.count ? arguments->operands.items[index] : fallback;
}
