/* A subcommand and its options. Parsing, --help, the man page and completions all come from these
 * tables. The file cli/commands/NAME.c defines `const Command command_NAME`, and that adds it. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "engine/base/text.h"

#include <stdint.h>

typedef enum {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_PATH,     /* text that completes as a file name */
    OPTION_COUNT,    /* a whole number */
    OPTION_DECIMAL,  /* not negative */
    OPTION_DURATION, /* "20ms"; a bare number is in seconds */
    OPTION_CHOICE,
} OptionType;

/* A table of options ends in {0}. */
typedef struct {
    const char *name; /* without the dashes */
    OptionType type;
    const char *value; /* its name in the help ("DIR"); for a choice, the choices ("stop|wrap") */
    const char *help;
    const char *fallback; /* the default, or NULL */
    char letter;          /* the short form, or 0 */
    /* For choices that come from another table: the one at `index`, or NULL past the last. */
    const char *(*choice_at)(size_t index);
} Option;

typedef enum {
    GROUP_RECORD,
    GROUP_EXPLORE,
    GROUP_SET_UP,
    GROUP_HIDDEN
} CommandGroup;

typedef struct Arguments Arguments;

enum {
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    ANY_NUMBER = -1,
    MAX_OPTION_TABLES = 8
};

typedef struct {
    const char *name;
    CommandGroup group;
    const char *summary;     /* one line, capitalised, no full stop */
    const char *operands;    /* for the usage line: "[DIR]", "-- CMD..." */
    const char *description; /* plain paragraphs for --help and the manual, or NULL */
    const Option *options[MAX_OPTION_TABLES];
    int min_operands, max_operands;
    bool operands_are_a_command;            /* the first operand ends our options, as "--" does */
    int (*run)(const Arguments *arguments); /* returns the exit status */
} Command;

/* Sorted by name; ends in NULL. */
extern const Command *const commands[];
const Command *command_find(const char *name);

typedef struct {
    const Option *option;
    const char *value;
} GivenOption;

struct Arguments {
    const Command *command;
    ARRAY(GivenOption) given;
    StringList operands;
    size_t operands_before_dashes; /* all of them if there was no "--" */
    bool wants_help;
};

/* `words` are those after the command's name, and must outlive the result. Values are checked
 * against their types here, so the getters cannot fail. Free the result either way. */
bool arguments_parse(Arguments *arguments, const Command *command, char *const *words,
                     Error *error);
void arguments_free(Arguments *arguments);

/* Each gives the last value given, else the default, else NULL or 0. */
const char *argument_text(const Arguments *arguments, const char *name);
uint64_t argument_count(const Arguments *arguments, const char *name);
double argument_decimal(const Arguments *arguments, const char *name);
uint64_t argument_duration(const Arguments *arguments, const char *name);
bool argument_given(const Arguments *arguments, const char *name);
/* Every value of an option that may be repeated. */
void argument_list(const Arguments *arguments, const char *name, StringList *values);
const char *argument_operand(const Arguments *arguments, size_t index, const char *fallback);

/* The options of all its tables, in order; NULL past the last. */
const Option *command_option(const Command *command, size_t index);
void option_choices(const Option *option, StringList *choices);

#endif
