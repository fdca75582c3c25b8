/* A source hook that was overwritten has still hindered the optimiser, so GCC is also told which
 * functions to leave alone. It matches those names as substrings. A quick first compile lists the
 * functions of the unit, and a name is given only if no selected function contains it. */
#include "engine/compile/launch.h"

#include "engine/base/files.h"
#include "engine/base/string_pool.h"
#include "engine/scan/function_name.h"

#include <ctype.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"

/* GCC passes its options on in one environment variable, which Linux bounds at 128 KB. */
enum {
    MAX_LIST_BYTES = 64 << 10
};

typedef struct {
    const Launch *launch;
    char *unit;
    StringList files;     /* by their number in .file directives; some are NULL */
    char *function;       /* whose first .loc is awaited */
    StringPool mentioned; /* every name in the code: an inline function has no body here */
    StringPool selected, unselected; /* a static function can be in both, with several sources */
} Listing;

static void read_file_directive(Listing *listing, const char *operands)
{
    StringList words = {0};
    response_file_split(operands, &words);
    size_t number = strtoul(operands, NULL, 10);
    if (words.count == 2 && number < 1 << 20) {
        ARRAY_EXTEND(&listing->files, number + 1);
        free(listing->files.items[number]);
        listing->files.items[number] = launch_real_path(listing->launch, words.items[1]);
    }
    string_list_free(&words);
}

static void judge_function(Listing *listing, size_t file_number)
{
    const char *file =
        file_number < listing->files.count ? listing->files.items[file_number] : NULL;
    FunctionPlace place = {listing->function, file, listing->unit};
    bool is_unselected = file && !selection_has_function(listing->launch->selection, place);
    string_pool_add(is_unselected ? &listing->unselected : &listing->selected, listing->function);
    string_pool_add(&listing->mentioned, listing->function);
    free(listing->function);
    listing->function = NULL;
}

static void read_names(Listing *listing, const char *operands)
{
    while (*(operands += strcspn(operands, NAME_CHARACTERS))) {
        size_t length = strspn(operands, NAME_CHARACTERS);
        if (!isdigit((unsigned char)*operands))
            string_pool_id(&listing->mentioned, operands + (*operands == '$'),
                           length - (*operands == '$'));
        operands += length;
    }
}

static void read_line(Listing *listing, const char *line)
{
    line += strspn(line, " \t");
    const char *operands = line + strcspn(line, " \t");
    operands += strspn(operands, " \t");
    if (string_starts_with(line, ".type") && string_ends_with(line, "function")) {
        if (listing->function)
            judge_function(listing, SIZE_MAX);
        listing->function = string_copy_bytes(operands, strcspn(operands, ", "));
    } else if (string_starts_with(line, ".file")) {
        read_file_directive(listing, operands);
    } else if (string_starts_with(line, ".loc ") && listing->function) {
        judge_function(listing, strtoul(operands, NULL, 10));
    } else if (line[0] != '.' || string_starts_with(line, ".word") ||
               string_starts_with(line, ".long")) {
        read_names(listing, operands);
    }
}

static bool read_assembly(Listing *listing, const char *path)
{
    Text text = {0};
    StringList lines = {0};
    bool ok = file_read(path, SIZE_MAX / 2, &text, NULL);
    string_list_split(&lines, text_string(&text), "\n");
    ARRAY_EACH(line, &lines)
        read_line(listing, *line);
    string_list_free(&lines);
    text_free(&text);
    return ok;
}

/* All that must not be matched. The first words are those that only GCC's spelling of C++ has. */
static char *protected_names(const Listing *listing)
{
    Text names = {0};
    text_add(&names, "long unsigned int short anonymous unnamed lambda auto operator\n");
    ARRAY_EACH(symbol, &listing->mentioned.strings) {
        if (string_pool_find(&listing->unselected, *symbol, strlen(*symbol)) != NO_ID &&
            string_pool_find(&listing->selected, *symbol, strlen(*symbol)) == NO_ID)
            continue;
        char *full = function_full_name(*symbol);
        text_addf(&names, "%s\n", full);
        free(full);
    }
    return text_take(&names);
}

static void add_flag(const Listing *listing, StringList *flags)
{
    char *protected = protected_names(listing);
    Text flag = {0};
    ARRAY_EACH(symbol, &listing->unselected.strings) {
        char *full = function_full_name(*symbol), *plain = function_plain_name(full);
        const char *name = plain_name_last_part(plain);
        if (flag.length < MAX_LIST_BYTES && !name[strspn(name, NAME_CHARACTERS)] &&
            !strstr(protected, name))
            text_addf(&flag, "%s%s",
                      flag.length ? "," : "-finstrument-functions-exclude-function-list=", name);
        free(plain);
        free(full);
    }
    if (flag.length)
        string_list_take(flags, text_take(&flag));
    free(protected);
}

/* -Og is quick, and unlike -O0 it leaves the code under `#ifdef __OPTIMIZE__` in. */
static bool list_source(Listing *listing, const Word *source, const char *folder)
{
    const Launch *launch = listing->launch;
    char *assembly = path_join(folder, "functions.s");
    StringList command = {0};
    Text ignored = {0};
    int status = 0;
    free(listing->unit);
    listing->unit = launch_real_path(launch, source->text);
    bool ok = launch_source_command(launch, source, assembly, &command, NULL);
    string_list_split(&command, "-w -fno-lto -g1", " ");
    if (invocation_has(&launch->invocation, "-O -O1 -O2 -O3 -Ofast"))
        string_list_add(&command, "-Og");
    ok = ok && compiler_fit_arguments(&command, 1, NULL) &&
         compiler_run(&command, &ignored, &status, NULL) && status == 0 &&
         read_assembly(listing, assembly);
    text_free(&ignored);
    string_list_free(&command);
    free(assembly);
    return ok;
}

void launch_gcc_exclusions(const Launch *launch, const char *folder, StringList *flags)
{
    Listing listing = {.launch = launch};
    bool ok = true;
    ARRAY_EACH(word, &launch->invocation.words)
        if (ok && word->role == WORD_SOURCE)
            ok = launch_can_reread(word) && list_source(&listing, word, folder);
    if (ok)
        add_flag(&listing, flags);
    free(listing.unit);
    free(listing.function);
    string_list_free(&listing.files);
    string_pool_free(&listing.mentioned);
    string_pool_free(&listing.unselected);
    string_pool_free(&listing.selected);
}
