#include "engine/compile/invocation.h"

#include "engine/base/files.h"

#include <ctype.h>

enum {
    MAX_RESPONSE_FILES = 2000, /* GCC's own bound, which also ends a file that names itself */
    MAX_RESPONSE_BYTES = 64 << 20
};

static const char wrappers[] = "ccache sccache distcc icecc buildcache";
static const char options_with_value[] =
    "-o -x -l -I -L -D -U -A -B -F -T -u -e -z -G -MF -MT -MQ -MJ -include -imacros -idirafter "
    "-iprefix -iwithprefix -iwithprefixbefore -isystem -isysroot -iquote -imultilib -include-pch "
    "-cxx-isystem -isystem-after -ivfsoverlay -Xlinker -Xassembler -Xpreprocessor -Xclang -mllvm "
    "-target -arch -rpath -specs -wrapper -aux-info -dumpbase -dumpbase-ext -dumpdir "
    "-resource-dir -gcc-toolchain --param --sysroot --output --language --include --config "
    "--serialize-diagnostics";
static const char queries[] = "--version --help* -dumpversion -dumpfullversion -dumpmachine "
                              "-dumpspecs -print-* --print-* -### -cc1 -cc1as";
static const char target_options[] =
    "-m16 -m31 -m32 -m64 -mx32 -marm -mthumb -mabi=* -march=* -mcpu=* -mfpu=* -mfloat-abi=* "
    "-msoft-float -mhard-float -mbig* -mlittle* -EB -EL -mips* -mcmodel=* -mbranch-protection=* "
    "-fcf-protection* -target --target=* --sysroot* -isysroot* -B* -specs* --specs=* "
    "-gcc-toolchain --gcc-toolchain=* --gcc-install-dir=* --config --config=* -stdlib=*";
static const char dependency_options[] =
    "-MD -MMD -MP -MG -MF* -MT* -MQ* -MJ* -Wp,-MD,* -Wp,-MMD,* -fdeps-*";
static const char source_languages[] =
    "c c++ cpp-output c++-cpp-output objective-c objective-c++ c++-module pcm";
static const char source_extensions[] =
    ".c .i .cc .cp .cxx .cpp .CPP .c++ .C .ii .m .mm .cppm .ccm .cxxm .c++m .ixx .pcm";
static const char header_extensions[] = ".h .hh .H .hp .hxx .hpp .HPP .h++ .tcc";

bool word_is_among(const char *word, const char *list)
{
    while (*list) {
        size_t length = strcspn(list, " ");
        bool is_prefix = list[length - 1] == '*';
        if (strncmp(word, list, length - is_prefix) == 0 && (is_prefix || !word[length]))
            return true;
        list += length + (list[length] == ' ');
    }
    return false;
}

void response_file_split(const char *text, StringList *words)
{
    while (*text) {
        if (isspace((unsigned char)*text)) {
            text++;
            continue;
        }
        Text word = {0};
        for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == '\\' && text[1])
                text_add_char(&word, *++text);
            else if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                text_add_char(&word, *text);
        }
        string_list_take(words, text_take(&word));
    }
}

/* A response file that cannot be read stays a word, for the compiler to complain about. */
static void expand(const char *word, StringList *expanded, int *files_left)
{
    Text contents = {0};
    if (word[0] == '@' && *files_left > 0 &&
        file_read(word + 1, MAX_RESPONSE_BYTES, &contents, NULL)) {
        --*files_left;
        StringList inner = {0};
        response_file_split(text_string(&contents), &inner);
        ARRAY_EACH(each, &inner)
            expand(*each, expanded, files_left);
        string_list_free(&inner);
    } else {
        string_list_add(expanded, word);
    }
    text_free(&contents);
}

static WordRole role_of_input(const char *path, const char *language)
{
    if (language && string_ends_with(language, "-header"))
        return WORD_HEADER;
    if (language)
        return word_is_among(language, source_languages) ? WORD_SOURCE : WORD_OTHER_INPUT;
    const char *extension = strrchr(path_base_name(path), '.');
    if (extension && word_is_among(extension, source_extensions))
        return WORD_SOURCE;
    return extension && word_is_among(extension, header_extensions) ? WORD_HEADER
                                                                    : WORD_OTHER_INPUT;
}

static WordRole role_of_option(const char *option)
{
    if (word_is_among(option, "-c -S"))
        return WORD_STAGE;
    if (word_is_among(option, "-o* --output --output=*"))
        return WORD_OUTPUT;
    if (word_is_among(option, "-x* --language --language=*"))
        return WORD_LANGUAGE;
    if (word_is_among(option, dependency_options))
        return WORD_DEPENDENCY;
    return string_starts_with(option, "-l") ? WORD_LIBRARY : WORD_OPTION;
}

static Stage stage_of_option(const char *option)
{
    if (word_is_among(option, queries))
        return STAGE_QUERY;
    if (word_is_among(option, "-E -M -MM -fsyntax-only --analyze"))
        return STAGE_PREPROCESS;
    if (strcmp(option, "-S") == 0)
        return STAGE_ASSEMBLY;
    return word_is_among(option, "-c --precompile") ? STAGE_OBJECT : STAGE_LINK;
}

static void note_option(Invocation *invocation, const char *option)
{
    invocation->stage = MIN(invocation->stage, stage_of_option(option));
    if (word_is_among(option, "-g -g2 -g3 -ggdb -ggdb2 -ggdb3"))
        invocation->has_debug_info = true;
    else if (word_is_among(option, "-g0 -g1 -ggdb0 -ggdb1 -gmlt -gline-*"))
        invocation->has_debug_info = false;
    else if (word_is_among(option, "-shared --shared -Wl,-shared"))
        invocation->is_shared = true;
    else if (word_is_among(option, "-r -Wl,-r -Wl,-i -Wl,--relocatable"))
        invocation->is_relocatable = true;
    else if (word_is_among(option, "-nostdlib -nodefaultlibs -nolibc"))
        invocation->has_default_libraries = false;
}

static const char *joined_value(const char *option)
{
    const char *equals = strchr(option, '=');
    return option[1] == '-' && equals ? equals + 1 : option + 2;
}

/* Returns how many words the option took. */
static size_t read_option(Invocation *invocation, char *const *words, const char **language)
{
    size_t count = words[1] && word_is_among(words[0], options_with_value) ? 2 : 1;
    const char *value = count == 2 ? words[1] : joined_value(words[0]);
    WordRole role = role_of_option(words[0]);
    if (role == WORD_OUTPUT)
        invocation->output = value;
    else if (role == WORD_LANGUAGE)
        *language = strcmp(value, "none") == 0 ? NULL : value;
    else if (role == WORD_LIBRARY && strcmp(value, "c") == 0)
        invocation->names_libc = true;
    note_option(invocation, words[0]);
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(&invocation->words, (Word){.text = words[i], .role = role});
        if (word_is_among(words[0], target_options))
            string_list_add(&invocation->target_flags, words[i]);
    }
    return count;
}

static void read_words(Invocation *invocation)
{
    const char *language = NULL;
    size_t inputs = 0;
    for (size_t i = 0; i < invocation->expanded.count;) {
        char *const *words = &invocation->expanded.items[i];
        if (words[0][0] == '-' && words[0][1]) {
            i += read_option(invocation, words, &language);
            inputs += ARRAY_LAST(&invocation->words)->role == WORD_LIBRARY;
            continue;
        }
        WordRole role = role_of_input(words[0], language);
        ARRAY_PUSH(&invocation->words, (Word){words[0], role, language});
        invocation->source_count += role == WORD_SOURCE;
        invocation->header_count += role == WORD_HEADER;
        inputs++;
        i++;
    }
    /* With -o, the inputs may all be hidden in -Wl options. */
    if (inputs == 0 && !invocation->output)
        invocation->stage = STAGE_QUERY;
    else if (inputs && inputs == invocation->header_count)
        invocation->stage = MIN(invocation->stage, STAGE_OBJECT);
}

void invocation_parse(Invocation *invocation, char *const *command)
{
    *invocation = (Invocation){.stage = STAGE_LINK, .has_default_libraries = true};
    while (word_is_among(path_base_name(command[0]), wrappers) && command[1] &&
           command[1][0] != '-')
        string_list_add(&invocation->compiler, *command++);
    string_list_add(&invocation->compiler, *command++);
    int files_left = MAX_RESPONSE_FILES;
    for (; *command; command++)
        expand(*command, &invocation->expanded, &files_left);
    read_words(invocation);
}

void invocation_free(Invocation *invocation)
{
    string_list_free(&invocation->compiler);
    string_list_free(&invocation->expanded);
    string_list_free(&invocation->target_flags);
    ARRAY_FREE(&invocation->words);
}

bool invocation_has(const Invocation *invocation, const char *list)
{
    ARRAY_EACH(word, &invocation->words)
        if (word_is_among(word->text, list))
            return true;
    return false;
}

char *invocation_output_of(const Invocation *invocation, const char *source)
{
    if (invocation->output)
        return string_copy(invocation->output);
    if (invocation->stage == STAGE_LINK)
        return string_copy("a.out");
    const char *name = path_base_name(source), *dot = strrchr(name, '.');
    int stem = (int)(dot ? (size_t)(dot - name) : strlen(name));
    return string_format("%.*s.%c", stem, name, invocation->stage == STAGE_ASSEMBLY ? 's' : 'o');
}

const char *invocation_preprocessed_language(const Invocation *invocation, const Word *source)
{
    const char *kind = source->language ? source->language : strrchr(source->text, '.');
    if (word_is_among(kind, "objective-c .m"))
        return "objective-c-cpp-output";
    if (word_is_among(kind, "objective-c++ .mm"))
        return "objective-c++-cpp-output";
    bool is_cxx_driver = strstr(path_base_name(*ARRAY_LAST(&invocation->compiler)), "++") != NULL;
    return word_is_among(kind, is_cxx_driver ? "c cpp-output" : "c cpp-output .c .i")
               ? "cpp-output"
               : "c++-cpp-output";
}
