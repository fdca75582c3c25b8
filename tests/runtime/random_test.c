/* Random programs with known call trees, jumps and signals: the engine must give each tree back. */
#include "tests/runtime/tracing_support.h"

#include <inttypes.h>

SANDBOX_SUITE(random);

enum {
    FUNCTIONS = 14,
    MOST_STEPS = 4,
    ROUNDS = 3,
    PROGRAMS = 3
};

typedef enum {
    CALL,
    TRY,
    SIGNAL,
    CALLBACK,
    RECURSE,
    THROW,
    STEP_KINDS
} Move;

typedef struct {
    Move kind;
    int callee; /* always a later function */
} Statement;

typedef struct {
    bool is_inlined;
    int frame_size, step_count;
    Statement steps[MOST_STEPS];
} Shape;

typedef struct {
    Shape functions[FUNCTIONS];
    StringList paths; /* one for each call */
    uint64_t unfinished;
    int recursions; /* what is left of the program's allowance */
    bool sees_inlined;
} Program;

/* A function that calls setjmp or itself cannot be inlined. Nothing shows a jump that leaves only
 * inlined frames, so those only call. */
static void invent(Program *program, uint64_t *seed)
{
    for (int i = 0; i < FUNCTIONS; i++) {
        Shape *shape = &program->functions[i];
        shape->is_inlined = i > 0 && random_below(seed, 4) == 0;
        shape->frame_size = 1 << random_below(seed, shape->is_inlined ? 4 : 14);
        shape->step_count = i == FUNCTIONS - 1 ? 0 : 1 + (int)random_below(seed, MOST_STEPS);
        for (Statement *step = shape->steps; step < shape->steps + shape->step_count; step++) {
            Move kinds = i < 4 ? THROW : STEP_KINDS;
            step->kind = shape->is_inlined ? CALL : (Move)random_below(seed, kinds);
            step->callee = i + 1 + (int)random_below(seed, FUNCTIONS - 1 - i);
        }
    }
}

static void write_step(Text *text, int function, Statement step)
{
    if (step.kind == CALL)
        text_addf(text, "    f%d();\n", step.callee);
    else if (step.kind == TRY)
        text_addf(text, "    TRY(f%d);\n", step.callee);
    else if (step.kind == SIGNAL)
        text_addf(text, "    next = f%d, raise(SIGUSR1);\n", step.callee);
    else if (step.kind == CALLBACK)
        text_addf(text, "    next = f%d, call_next();\n", step.callee);
    else if (step.kind == RECURSE)
        text_addf(text, "    if (recursions-- > 0) f%d();\n", function);
    else
        text_add(text, "    leave();\n");
}

static void write_program(const Program *program, bool on_signal_stack)
{
    Text text = {0};
    text_addf(&text,
              "#include \"%s\"\n"
              "static __thread sigjmp_buf targets[256];\n"
              "static __thread volatile int depth, recursions;\n"
              "static __thread void (*volatile next)(void);\n"
              "#define TRY(f) do { if (!sigsetjmp(targets[depth++], 1)) f(); depth--; } while (0)\n"
              "UNTRACED void leave(void) { if (depth) siglongjmp(targets[depth - 1], 1); }\n"
              "UNTRACED void call_next(void) { char room[700]; USE(room); next(); USE(room); }\n"
              "KEPT void on_signal(int number) { next(); EFFECT(); }\n",
              program_path("program.h"));
    for (int i = FUNCTIONS - 1; i >= 0; i--) {
        const Shape *shape = &program->functions[i];
        text_addf(&text, "%s void f%d(void)\n{\n    char room[%d];\n    USE(room);\n",
                  shape->is_inlined ? "INLINED" : "KEPT", i, shape->frame_size);
        for (int step = 0; step < shape->step_count; step++)
            write_step(&text, i, shape->steps[step]);
        text_add(&text, "    USE(room);\n}\n");
    }
    text_addf(&text,
              "KEPT void *worker(void *room)\n{\n"
              "    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = 1 << 20}, NULL);\n"
              "    for (volatile int i = 0; i < 12; i++) { recursions = i %% 3; TRY(f0); }\n"
              "    return room;\n}\n"
              "int main(int argc, char **argv)\n{\n"
              "    pthread_t threads[6];\n"
              "    int count = argc > 1 ? 6 : 0;\n"
              "    static char room[1 << 20];\n"
              "    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);\n"
              "    handle(SIGUSR1, on_signal, SA_NODEFER | %s);\n"
              "    for (int i = 0; i < count; i++)\n"
              "        pthread_create(&threads[i], NULL, worker, malloc(1 << 20));\n"
              "    for (volatile int i = 0; i < %d; i++) { recursions = i; TRY(f0); }\n"
              "    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);\n"
              "    return verdict(1);\n}\n",
              on_signal_stack ? "SA_ONSTACK" : "0", ROUNDS);
    char *source = text_take(&text);
    write_file("random.c", source);
    free(source);
}

static const char *note_call(Program *program, const char *caller, const char *name)
{
    const char *path = formatted("%s;%s", caller, name);
    string_list_add(&program->paths, path);
    return path;
}

static bool simulate(Program *program, int function, const char *caller, bool by_pointer);

/* False if it ends in a jump. */
static bool simulate_step(Program *program, int function, Statement step, const char *path)
{
    if (step.kind == SIGNAL) {
        bool returned = simulate(program, step.callee, note_call(program, path, "on_signal"), true);
        program->unfinished += !returned;
        return returned;
    }
    if (step.kind == RECURSE)
        return program->recursions-- <= 0 || simulate(program, function, path, false);
    return step.kind != THROW &&
           (simulate(program, step.callee, path, step.kind == CALLBACK) || step.kind == TRY);
}

static bool simulate(Program *program, int function, const char *caller, bool by_pointer)
{
    const Shape *shape = &program->functions[function];
    bool is_seen = !shape->is_inlined || by_pointer || program->sees_inlined;
    const char *path = is_seen ? note_call(program, caller, formatted("f%d", function)) : caller;
    for (int step = 0; step < shape->step_count; step++) {
        if (!simulate_step(program, function, shape->steps[step], path)) {
            program->unfinished += is_seen;
            return false;
        }
    }
    return true;
}

static char *expected_paths(Program *program)
{
    Text text = {0};
    text_add(&text, " > main 1\n");
    for (int round = 0; round < ROUNDS; round++) {
        program->recursions = round;
        simulate(program, 0, "main", false);
    }
    string_list_sort(&program->paths);
    for (size_t first = 0, end = 0; first < program->paths.count; first = end) {
        while (end < program->paths.count &&
               string_equal(program->paths.items[end], program->paths.items[first]))
            end++;
        text_addf(&text, " > %s %zu\n", program->paths.items[first], end - first);
    }
    string_list_free(&program->paths);
    return text_take(&text);
}

/* CALLSIGHT_TEST_PROGRAMS asks for a longer search. */
static void test_programs(const Toolchain *toolchain, uint64_t first_seed)
{
    const char *asked = getenv("CALLSIGHT_TEST_PROGRAMS");
    for (int i = 0; i < (asked ? atoi(asked) : PROGRAMS); i++) {
        Program program = {.sees_inlined = !toolchain->is_binary};
        uint64_t seed = first_seed + (uint64_t)i;
        invent(&program, &seed);
        write_program(&program, i % 2);
        build_traced(toolchain, "random.c -o random");
        char *expected = expected_paths(&program);
        for (int tree = 0; tree < 2; tree++) {
            const Profile *profile = trace_ok(tree ? "TRACE_MODE=tree" : "", "./random");
            assert_paths(profile, expected);
            cr_assert_eq(profile->unfinished, program.unfinished, "program %d", i);
        }
        free(expected);
        check_random_change_overs("./random threads", 4);
    }
}

TEST_EACH_TOOLCHAIN(random, trees_come_back, test_programs, 1)
