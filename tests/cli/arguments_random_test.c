/* Functions with random signatures, whose every argument and result is read back. A public one must
 * give every value that it uses. Any other, which the optimiser may take, must be right or be said
 * to be missing. */
#include "engine/base/text.h"
#include "tests/support/support.h"

#include <inttypes.h>

SANDBOX_SUITE(arguments_random);

enum {
    FUNCTION_COUNT = 45,
    MOST_PARAMETERS = 16
};

static const char preamble[] = "#include <stdbool.h>\n"
                               "enum colour { RED = -3, GREEN, BLUE = 70000 };\n"
                               "struct pair { int a; float b; };\n"
                               "struct mixed { double a; long b; };\n"
                               "struct floats { float a, b, c; };\n"
                               "struct large { long a; short b; const char *c; };\n";

typedef struct {
    const char *name;
    const char *fields[3]; /* the types of a, b and c, if it is a struct */
    int bits;              /* of an integer; negative if it has a sign */
} Type;

static const Type types[] = {
    {"signed char", .bits = -8},
    {"unsigned char", .bits = 8},
    {"short", .bits = -16},
    {"unsigned short", .bits = 16},
    {"int", .bits = -32},
    {"unsigned", .bits = 32},
    {"long", .bits = -64},
    {"unsigned long", .bits = 64},
    {"float"},
    {"double"},
    {"bool"},
    {"enum colour"},
    {"const char *"},
    {"void *"},
    {"struct pair", {"int", "float"}},
    {"struct mixed", {"double", "long"}},
    {"struct floats", {"float", "float", "float"}},
    {"struct large", {"long", "short", "const char *"}},
};
enum {
    SCALAR_TYPES = 14
};

typedef struct {
    const char *source, *shown;
} Literal;

static Literal random_integer(int bits, uint64_t *seed)
{
    uint64_t word = random_below(seed, UINT32_MAX) << 32 | random_below(seed, UINT32_MAX);
    int unused = 64 - abs(bits);
    const char *shown = bits < 0 ? formatted("%" PRId64, (int64_t)word >> unused)
                                 : formatted("%" PRIu64, word >> unused);
    return (Literal){formatted("%s%s", shown, bits < 0 ? "L" : "UL"), shown};
}

static Literal random_literal(const char *type, uint64_t *seed)
{
    static const char *const colours[] = {"RED", "GREEN", "BLUE"};
    for (const Type *known = types; known->bits; known++)
        if (string_equal(known->name, type))
            return random_integer(known->bits, seed);
    unsigned number = (unsigned)random_below(seed, 1000) + 1;
    const char *text = string_equal(type, "bool")           ? (number % 2 ? "true" : "false")
                       : string_equal(type, "enum colour")  ? colours[number % 3]
                       : string_equal(type, "const char *") ? formatted("\"text %u\"", number)
                       : string_equal(type, "void *")
                           ? formatted("0x%x", number)
                           : formatted("%s%u.25", number % 2 ? "-" : "", number);
    return (Literal){formatted("(%s)%s", type, text), text};
}

typedef struct {
    Text definitions, calls;
    StringList expected[FUNCTION_COUNT]; /* "p1.a=5"; the result is "=5" */
    StringList unused[FUNCTION_COUNT];   /* "p1.a" */
    uint64_t seed;
} Program;

/* SEED=N in the environment tries other programs. */
static const char *first_seed(void)
{
    const char *seed = getenv("SEED");
    return seed ? seed : "17";
}

static bool is_static(int function)
{
    return function % 3 == 2;
}

/* Returns the argument as the caller writes it. Most values are stored, and so needed. */
static const char *add_parameter(Program *program, int function, const char *name, Text *head,
                                 Text *body)
{
    const Type *type = &types[random_below(&program->seed, COUNT_OF(types))];
    bool is_constant = is_static(function) && !random_below(&program->seed, 4);
    Text argument = {0};
    text_addf(head, "%s%s %s", head->length ? ", " : "", type->name, name);
    for (int i = 0; i < 3 && (!i || type->fields[i]); i++) {
        const char *scalar = type->fields[0] ? type->fields[i] : type->name;
        const char *field = type->fields[0] ? formatted("%s.%c", name, 'a' + i) : name;
        Literal literal = random_literal(scalar, &program->seed);
        text_addf(&program->definitions, "%s volatile v%d%s_%d = %s;\n", scalar, function, name, i,
                  literal.source);
        text_addf(&argument, "%s%s", i ? ", " : "",
                  is_constant ? literal.source : formatted("v%d%s_%d", function, name, i));
        if (random_below(&program->seed, 6))
            text_addf(body, "    v%d%s_%d = %s;\n", function, name, i, field);
        else
            string_list_add(&program->unused[function], field);
        string_list_addf(&program->expected[function], "%s=%s", field, literal.shown);
    }
    const char *written = type->fields[0] ? formatted("(%s){%s}", type->name, argument.data)
                                          : formatted("%s", argument.data);
    text_free(&argument);
    return written;
}

static void add_function(Program *program, int function)
{
    Text head = {0}, body = {0}, arguments = {0};
    for (uint64_t i = 0, count = 1 + random_below(&program->seed, MOST_PARAMETERS); i < count; i++)
        text_addf(&arguments, "%s%s", i ? ", " : "",
                  add_parameter(program, function, formatted("p%" PRIu64, i), &head, &body));
    const char *type = types[random_below(&program->seed, SCALAR_TYPES)].name;
    Literal result = random_literal(type, &program->seed);
    text_addf(
        &program->definitions,
        "%s volatile r%d = %s;\n%s__attribute__((noinline)) %s f_%d(%s)\n{\n%s    return %s;\n}\n",
        type, function, result.source, is_static(function) ? "static " : "", type, function,
        head.data, text_string(&body),
        random_below(&program->seed, 3) ? formatted("r%d", function) : result.source);
    string_list_addf(&program->expected[function], "=%s", result.shown);
    bool keeps_result = !is_static(function) || random_below(&program->seed, 2);
    text_addf(&program->calls, "    %sf_%d(%s);\n",
              keeps_result ? formatted("r%d = ", function) : "", function, arguments.data);
    text_free(&head);
    text_free(&body);
    text_free(&arguments);
}

static bool shows(const char *line, const char *name, const char *value)
{
    if (!*name)
        return strstr(line, formatted(") = %s ", value));
    for (const char *around = "(,() , )"; *around; around += 2)
        if (strstr(line, formatted("%c%s=%s%c", around[0], name, value, around[1])))
            return true;
    return false;
}

static void check_function(const Program *program, int function, const char *replay,
                           bool is_optimised, const char *how)
{
    const char *start = strstr(replay, formatted(" f_%d(", function));
    cr_assert(start, "%s: no call of f_%d in\n%s", how, function, replay);
    const char *line = formatted("%.*s ", (int)strcspn(start, "\n"), start);
    ARRAY_EACH(expected, &program->expected[function]) {
        const char *name = formatted("%.*s", (int)strcspn(*expected, "="), *expected);
        bool may_be_lost = (is_optimised && is_static(function)) ||
                           string_list_has(&program->unused[function], name);
        cr_expect(shows(line, name, strchr(*expected, '=') + 1) ||
                      (may_be_lost && (shows(line, name, "<optimised out>") ||
                                       shows(line, name, "<not available>"))),
                  "%s, seed %s: not %s in%s", how, first_seed(), *expected, line);
    }
}

static void check(const char *compiler, const char *emulator)
{
    Program program = {.seed = strtoull(first_seed(), NULL, 10)};
    for (int function = 0; function < FUNCTION_COUNT; function++)
        add_function(&program, function);
    write_file("random.c", formatted("%s%sint main(void)\n{\n%s    return 0;\n}\n", preamble,
                                     program.definitions.data, program.calls.data));
    for (int level = 0; level <= 2; level += 2) {
        const char *how = formatted("%s -O%d", compiler, level);
        must("%s -g -w random.c -o app", how);
        const char *replay =
            must("callsight run --args 'f_*' --format replay --filter '^f_' -- %s ./app", emulator);
        for (int function = 0; function < FUNCTION_COUNT; function++)
            check_function(&program, function, replay, level > 0, how);
    }
}

#ifdef __x86_64__

Test(arguments_random, gcc_binary_hooks)
{
    check("callsight cc --hooks binary gcc", "");
}

Test(arguments_random, gcc_patched)
{
    check("gcc", "");
}

Test(arguments_random, clang_patched)
{
    check("clang", "");
}

Test(arguments_random, gcc_for_aarch64)
{
    check("callsight cc aarch64-linux-gnu-gcc -static", "qemu-aarch64");
}

Test(arguments_random, clang_for_aarch64)
{
    check("callsight cc clang --target=aarch64-linux-gnu -static", "qemu-aarch64");
}

#endif

Test(arguments_random, gcc_source_hooks)
{
    check("callsight cc --hooks source gcc", "");
}

Test(arguments_random, clang_binary_hooks)
{
    check("callsight cc --hooks binary clang", "");
}

Test(arguments_random, clang_source_hooks)
{
    check("callsight cc --hooks source clang", "");
}
