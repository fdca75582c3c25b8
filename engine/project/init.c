#include "engine/project/init.h"

#include "engine/base/embedded.h"
#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/config/config.h"
#include "engine/scan/source_files.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>

#define STREAM_CLIENT "runtime/trace_stream.c"
/* A line for each copy: the hash of what was written, and its name. It tells the user's edits from
 * an older version's files. */
#define COPY_RECORD RUNTIME_COPY_FOLDER "/.copied"

enum {
    BUILD_FILE_SIZE_LIMIT = 16 << 20,
    MOST_SOURCES_SPELLED = 12
};

static const char commented_config[] =
    "# What callsight instruments: one directive a line. With none, everything.\n"
    "# `callsight scan .` shows what this file selects.\n"
    "\n"
    "# Files: a path, its last parts, a folder, a glob or a /regex/.\n"
    "#   include src/net/**\n"
    "#   exclude src/rng.c\n"
    "\n"
    "# Functions: one with all that it calls (or down to a depth), by part of the\n"
    "# name, or by the whole name.\n"
    "#   include-func handle_request 2\n"
    "#   exclude-func log_\n"
    "#   exclude-symbol crc32\n"
    "\n"
    "# For `callsight build`: hook every function of the source, or only those left\n"
    "# after inlining (binary, the default, which costs far less).\n"
    "#   hooks source\n"
    "\n"
    "# Record a function's arguments and result, or only some, or fields of them.\n"
    "#   args handle_request:size,request->path\n"
    "\n"
    "# Counters: up to three events, and where to count them.\n"
    "#   counter instructions,cache-misses\n"
    "#   counter-func handle_request\n"
    "#   counter-file src/net/\n"
    "#   counter-min auto\n";

static const char *const makefile_names[] = {"GNUmakefile", "makefile", "Makefile"};

bool project_write_config(const char *path, bool *was_written, Error *error)
{
    struct stat status;
    *was_written = lstat(path, &status) != 0;
    return !*was_written || file_write(path, commented_config, strlen(commented_config), error);
}

static bool has_file(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    bool exists = path_exists(path);
    free(path);
    return exists;
}

static const char *makefile_name(const char *folder)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(makefile_names) && !has_file(folder, makefile_names[i]))
        i++;
    return makefile_names[i];
}

/* Without its comments; empty if it is missing. */
static char *read_build_file(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    Text text = {0}, code = {0};
    file_read(path, BUILD_FILE_SIZE_LIMIT, &text, NULL);
    char *rest = text.data;
    for (const char *line; (line = strsep(&rest, "\n"));)
        text_addf(&code, "\n%.*s", (int)strcspn(line, "#"), line);
    text_free(&text);
    free(path);
    return text_take(&code);
}

static bool build_file_says(const char *folder, const char *name, const char *words)
{
    char *text = read_build_file(folder, name);
    bool says = strcasestr(text, words);
    free(text);
    return says;
}

const char *project_wired_file(const char *folder)
{
    if (build_file_says(folder, "CMakeLists.txt", "include(CallSight") ||
        build_file_says(folder, "CMakeLists.txt", "CallSight.cmake") ||
        build_file_says(folder, "CMakeLists.txt", "callsight_instrument"))
        return "CMakeLists.txt";
    const char *name = makefile_name(folder);
    return build_file_says(folder, name, "Makefile.callsight") ? name : NULL;
}

/* Its name in the project's copy, or NULL if it does not go there. */
static const char *copy_name(const char *path, InitOptions options)
{
    if (strcmp(path, STREAM_CLIENT) == 0 && !options.with_stream_client)
        return NULL;
    if (string_starts_with(path, "runtime/"))
        return path + strlen("runtime/");
    const char *fragment =
        options.fragment == FRAGMENT_CMAKE ? "cmake/CallSight.cmake" : "Makefile.callsight";
    return strcmp(path, fragment) == 0 ? path_base_name(path) : NULL;
}

static char *record_line(const char *name, const char *bytes, size_t size)
{
    return string_format("%016" PRIx64 " %s", hash_bytes(HASH_SEED, bytes, size), name);
}

static bool set_aside(const char *path, const char *name, InitResult *result, Error *error)
{
    struct stat status;
    char *aside = string_format("%s.orig", path);
    for (unsigned number = 2; lstat(aside, &status) == 0; number++) {
        free(aside);
        aside = string_format("%s.orig%u", path, number);
    }
    bool ok = rename(path, aside) == 0 || error_from_errno(error, "cannot rename %s", path);
    string_list_addf(&result->notes,
                     RUNTIME_COPY_FOLDER "/%s may hold your changes, so it is kept as %s beside "
                                         "this version's",
                     name, path_base_name(aside));
    free(aside);
    return ok;
}

/* An edited copy stays in use while its original is the same. After an upgrade it would not fit
 * the other files, so it is set aside. */
static bool copy_file(const EmbeddedFile *file, const char *path, const char *name,
                      StringList *record, InitResult *result, Error *error)
{
    Text old = {0};
    bool exists = path_exists(path);
    bool ok = !exists || file_read(path, BUILD_FILE_SIZE_LIMIT, &old, error);
    char *found = record_line(name, text_string(&old), old.length);
    char *wanted = record_line(name, file->data, file->size);
    bool is_edited = exists && !string_equal(found, wanted) && !string_list_has(record, found);
    if (ok && is_edited && string_list_has(record, wanted))
        string_list_addf(
            &result->notes,
            RUNTIME_COPY_FOLDER "/%s keeps your changes; delete it to get the original", name);
    else
        ok = ok && (!is_edited || set_aside(path, name, result, error)) &&
             file_write_if_changed(path, file->data, file->size, error);
    size_t at = 0, hash_length = strlen(wanted) - strlen(name);
    while (at < record->count && (strlen(record->items[at]) < hash_length ||
                                  strcmp(record->items[at] + hash_length, name) != 0))
        at++;
    if (ok && at == record->count)
        string_list_add(record, wanted);
    else if (ok)
        memcpy(record->items[at], wanted, hash_length);
    free(wanted);
    free(found);
    text_free(&old);
    return ok;
}

static bool copy_files(const char *folder, InitOptions options, InitResult *result, Error *error)
{
    char *record_path = path_join(folder, COPY_RECORD);
    Text text = {0};
    StringList record = {0};
    file_read(record_path, BUILD_FILE_SIZE_LIMIT, &text, NULL);
    string_list_split(&record, text_string(&text), "\r\n");
    bool ok = true;
    for (const EmbeddedFile *file = embedded_files; ok && file->path; file++) {
        const char *name = copy_name(file->path, options);
        if (!name)
            continue;
        char *path = string_format("%s/" RUNTIME_COPY_FOLDER "/%s", folder, name);
        char *parent = path_folder(path);
        ok = folder_create(parent, error) && copy_file(file, path, name, &record, result, error);
        free(parent);
        free(path);
    }
    text_truncate(&text, 0);
    ARRAY_EACH(line, &record)
        text_addf(&text, "%s\n", *line);
    ok = file_write_if_changed(record_path, text.data, text.length, ok ? error : NULL) && ok;
    string_list_free(&record);
    text_free(&text);
    free(record_path);
    return ok;
}

static size_t plain_word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_-+./", text[length])))
        length++;
    return length;
}

static bool sets_variable(const char *makefile, const char *name)
{
    for (const char *at = makefile; (at = strstr(at + 1, name));) {
        const char *after = at + strlen(name);
        if (isspace((unsigned char)at[-1]) && after[strspn(after, " \t:?+!")] == '=')
            return true;
    }
    return false;
}

/* Only plain names are spelled out: the result is read by Make. */
static void add_sources_line(Text *lines, const char *root, const StringList *paths)
{
    StringList names = {0}, globs = {0};
    ARRAY_EACH(path, paths) {
        const char *name = path_below(root, *path);
        if (name == *path || !path_is_source(name) || name[plain_word_length(name)])
            continue;
        string_list_add(&names, name);
        char *glob =
            string_format("%.*s*%s", (int)(path_base_name(name) - name), name, strrchr(name, '.'));
        string_list_add_once(&globs, glob);
        free(glob);
    }
    bool is_short = names.count && names.count <= MOST_SOURCES_SPELLED;
    char *list = string_list_join(is_short ? &names : &globs, " ");
    text_addf(lines, "# The sources of one program:\nSRCS ?= %s%s%s\n",
              is_short ? "" : "$(wildcard ", list[0] ? list : "*.c", is_short ? "" : ")");
    free(list);
    string_list_free(&globs);
    string_list_free(&names);
}

static void add_make_rules(Text *lines, bool has_cxx)
{
    text_addf(lines,
              "CALLSIGHT_DIR ?= callsight\n"
              "include $(CALLSIGHT_DIR)/Makefile.callsight\n"
              "\n"
              "INSTR_OBJS = $(SRCS:%%=$(BUILDDIR)/instr/%%.o)\n"
              ".PHONY: instrument\n"
              "instrument: $(BINDIR)/$(TARGET).instr\n"
              "$(BINDIR)/$(TARGET).instr: $(INSTR_OBJS) $(TRACE_OBJ)\n"
              "\t@mkdir -p $(@D)\n"
              "\t$(%s) $(CFLAGS_SYMBOLS) $(LDFLAGS) -o $@ $^ $(LDLIBS) $(CALLSIGHT_LDLIBS)\n"
              "$(BUILDDIR)/instr/%%.o: %% $(CALLSIGHT_STAMP)\n"
              "\t@mkdir -p $(@D)\n"
              "\t%s $(CPPFLAGS) $(CFLAGS_INSTRUMENT) -MMD -MP -c -o $@ $<\n"
              "-include $(wildcard $(INSTR_OBJS:.o=.d))\n",
              has_cxx ? "CXX" : "CC",
              has_cxx ? "$(if $(filter %.c,$<),$(CC),$(CXX) $(CXXFLAGS))" : "$(CC)");
}

static char *make_lines(const char *folder)
{
    char *makefile = read_build_file(folder, makefile_name(folder)), *root = path_absolute(folder);
    StringList paths = {0};
    source_files_find(root, NULL, &paths, NULL);
    bool has_cxx = false;
    ARRAY_EACH(path, &paths)
        has_cxx = has_cxx || (path_is_source(*path) && !string_ends_with(*path, ".c"));
    Text lines = {0};
    if (makefile[0] && !sets_variable(makefile, "SRCS"))
        add_sources_line(&lines, root, &paths);
    const char *name = path_base_name(root);
    if (makefile[0] && !sets_variable(makefile, "TARGET"))
        text_addf(&lines, "TARGET ?= %s\n",
                  name[0] && !name[plain_word_length(name)] ? name : "app");
    add_make_rules(&lines, has_cxx);
    string_list_free(&paths);
    free(root);
    free(makefile);
    return text_take(&lines);
}

static char *cmake_lines(const char *folder)
{
    char *text = read_build_file(folder, "CMakeLists.txt");
    const char *target = strcasestr(text, "add_executable");
    target = target ? target + strlen("add_executable") : "";
    target += strspn(target, " \t\r\n(");
    size_t length = string_starts_with(target, "${PROJECT_NAME}") ? strlen("${PROJECT_NAME}")
                                                                  : plain_word_length(target);
    char *lines =
        string_format("list(APPEND CMAKE_MODULE_PATH \"${CMAKE_CURRENT_SOURCE_DIR}/callsight\")\n"
                      "include(CallSight)\n"
                      "callsight_instrument(%.*s)\n",
                      length ? (int)length : -1, length ? target : "YOUR_TARGET");
    free(text);
    return lines;
}

bool project_init(const char *folder, InitOptions options, InitResult *result, Error *error)
{
    *result = (InitResult){0};
    if (!path_is_folder(folder)) {
        error_set(error, ERROR_NOT_FOUND, "there is no folder %s", folder);
        return error_hint(error, "give the folder that holds the project's build file");
    }
    if (options.with_stream_client && !embedded_find(STREAM_CLIENT))
        return error_set(error, ERROR_UNSUPPORTED, "this callsight has no stream client");
    if (options.fragment == FRAGMENT_DETECT)
        options.fragment = has_file(folder, "CMakeLists.txt") ? FRAGMENT_CMAKE : FRAGMENT_MAKE;
    bool is_cmake = options.fragment == FRAGMENT_CMAKE;
    *result = (InitResult){
        .fragment = options.fragment,
        .build_file = string_copy(is_cmake ? "CMakeLists.txt" : makefile_name(folder)),
        .lines = is_cmake ? cmake_lines(folder) : make_lines(folder),
        .next_step = is_cmake ? "cmake -B build-instr -DCALLSIGHT_INSTRUMENT=ON && cmake --build "
                                "build-instr && callsight run -- build-instr/PROGRAM"
                              : "make instrument && callsight run -- bin/PROGRAM.instr"};
    result->was_wired = string_equal(project_wired_file(folder), result->build_file);
    char *config = path_join(folder, CONFIG_FILE_NAME);
    bool ok = copy_files(folder, options, result, error) &&
              project_write_config(config, &result->wrote_config, error);
    free(config);
    return ok;
}

void init_result_free(InitResult *result)
{
    free(result->build_file);
    free(result->lines);
    string_list_free(&result->notes);
    *result = (InitResult){0};
}
