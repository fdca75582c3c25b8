/* Finds what a link took in that was compiled past the launcher, as by a recipe that spells out its
 * compiler's path, and notes it in the binary. */
#include "engine/compile/launch.h"

#include "engine/base/files.h"
#include "engine/scan/source_files.h"
#include "engine/symbols/hookless.h"

/* Nobody expects hooks in an installed library, unless the project itself lies there. */
static bool is_installed(const char *path)
{
    char *real = realpath(path, NULL), *here = realpath(".", NULL);
    const char *below = real ? strchr(real + 1, '/') : NULL;
    bool is_near =
        below && here && strncmp(real, here, (size_t)(strchrnul(below + 1, '/') - real)) == 0;
    bool is_one = !real || (!is_near && word_is_among(real, "/usr/* /lib* /opt/* /nix/* /gnu/*"));
    free(here);
    free(real);
    return is_one;
}

/* The value of an option such as -L, whether it is joined to it or the next word; else NULL. */
static const char *value_of(const Invocation *invocation, const Word *word, const char *option)
{
    if (string_equal(word->text, option))
        return word < ARRAY_LAST(&invocation->words) ? word[1].text : NULL;
    return string_starts_with(word->text, option) ? word->text + strlen(option) : NULL;
}

static void list_inputs(const Invocation *invocation, StringList *inputs)
{
    StringList folders = {0};
    ARRAY_EACH(word, &invocation->words)
        if (value_of(invocation, word, "-L"))
            string_list_add(&folders, value_of(invocation, word, "-L"));
    ARRAY_EACH(word, &invocation->words) {
        const char *library = value_of(invocation, word, "-l");
        if (word->role == WORD_OTHER_INPUT)
            string_list_add(inputs, word->text);
        for (size_t i = 0; library && i < folders.count; i++)
            string_list_addf(inputs, "%s/lib%s.a", folders.items[i], library);
    }
    string_list_free(&folders);
}

/* An object tells only the name of its source, which most often lies beside it. */
static bool is_left_out_on_purpose(const Launch *launch, const ProductList *made, const char *input,
                                   const char *source)
{
    char *object = path_absolute(input), *folder = path_folder(object);
    char *beside = path_join(folder, path_base_name(source)),
         *real = launch_real_path(launch, beside);
    bool selects = !selection_is_everything(launch->selection);
    bool is_meant = selects && selection_of_unit(launch->selection, real) == UNIT_NONE;
    ARRAY_EACH(product, made)
        is_meant |=
            string_equal(product->path, object) ||
            (selects && string_equal(path_base_name(product->source), path_base_name(source)));
    free(real);
    free(beside);
    free(folder);
    free(object);
    return is_meant;
}

bool launch_note_bypassed(const Launch *launch, const char *binary, Error *error)
{
    HooklessSearch search = {binary};
    StringList inputs = {0}, bypassed = {0};
    ProductList made = {0};
    list_inputs(&launch->invocation, &inputs);
    ARRAY_EACH(input, &inputs) {
        StringList sources = {0};
        if (!is_installed(*input))
            hookless_sources_in(&search, *input, &sources);
        if (sources.count && launch->state_folder && !made.count)
            journal_read(launch->state_folder, &made);
        ARRAY_EACH(source, &sources)
            if (path_is_source(*source) && !is_left_out_on_purpose(launch, &made, *input, *source))
                string_list_add_once(&bypassed, *source);
        string_list_free(&sources);
    }
    bool ok = hookless_note_write(binary, &bypassed, error);
    product_list_free(&made);
    string_list_free(&bypassed);
    string_list_free(&inputs);
    hookless_search_free(&search);
    return ok;
}
