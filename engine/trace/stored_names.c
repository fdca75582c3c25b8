#include "engine/trace/stored_names.h"

#include "engine/trace/decode/records.h"
#include "engine/trace/side_files.h"
#include "engine/trace/write/output.h"

/* Texts are numbered as they come. Answers, configs and rules belong to the latest module. */
enum {
    NAMES_TEXT = 1, /* text */
    NAMES_MODULE,   /* path, build id */
    NAMES_ANSWER,   /* question, address, name, start, file, folder, line, declared line */
    NAMES_CONFIG,   /* the module was built with a config, whose rules follow */
    NAMES_RULE,     /* text */
    NAMES_PROGRAM,  /* pid, path, build id */
};

void stored_names_free(StoredNames *names)
{
    ARRAY_EACH(module, &names->modules) {
        ARRAY_FREE(&(*module)->answers);
        for (Question question = 0; question < QUESTION_COUNT; question++)
            id_map_free(&(*module)->by_address[question]);
        string_list_free(&(*module)->rules);
        free(*module);
    }
    ARRAY_FREE(&names->modules);
    ARRAY_FREE(&names->programs);
    string_pool_free(&names->strings);
}

/* A trace may hold only the start of a long id. */
StoredModule *stored_names_find(const StoredNames *names, const char *path, const char *build_id)
{
    ARRAY_EACH(each, &names->modules) {
        const char *known = (*each)->build_id;
        if (*known && *build_id
                ? strncmp(known, build_id, MIN(strlen(known), strlen(build_id))) == 0
                : *known == *build_id && string_equal((*each)->path, path))
            return *each;
    }
    return NULL;
}

static const char *kept(StoredNames *names, const char *string)
{
    return string_pool_add(&names->strings, string ? string : "");
}

StoredModule *stored_names_add(StoredNames *names, const char *path, const char *build_id)
{
    StoredModule *module = stored_names_find(names, path, build_id);
    if (module)
        return module;
    module = NEW(StoredModule);
    module->path = kept(names, path);
    module->build_id = kept(names, build_id);
    ARRAY_PUSH(&names->modules, module);
    return module;
}

const Answer *stored_answer(const StoredModule *module, Question question, uint64_t address)
{
    uint32_t index = module ? id_map_get(&module->by_address[question], address) : NO_ID;
    return index == NO_ID ? NULL : &module->answers.items[index].answer;
}

void stored_names_put(StoredNames *names, StoredModule *module, StoredAnswer stored)
{
    if (stored_answer(module, stored.question, stored.address))
        return;
    stored.answer.name = kept(names, stored.answer.name);
    stored.answer.place.file = kept(names, stored.answer.place.file);
    stored.answer.place.folder = kept(names, stored.answer.place.folder);
    id_map_put(&module->by_address[stored.question], stored.address,
               (uint32_t)module->answers.count);
    ARRAY_PUSH(&module->answers, stored);
}

void stored_names_add_program(StoredNames *names, StoredProgram program)
{
    ARRAY_EACH(known, &names->programs)
        if (known->pid == program.pid)
            return;
    ARRAY_PUSH(&names->programs, (StoredProgram){program.pid, kept(names, program.path),
                                                 kept(names, program.build_id)});
}

typedef struct {
    StoredNames *names;
    ARRAY(const char *) texts;
    StoredModule *module;
} Reading;

static const char *text_numbered(const Reading *reading, uint64_t number)
{
    return number < reading->texts.count ? reading->texts.items[number] : NULL;
}

static bool take_text(void *context, const Record *record)
{
    Reading *reading = context;
    StringPool *strings = &reading->names->strings;
    uint32_t id = string_pool_id(strings, record->text, strnlen(record->text, record->text_length));
    ARRAY_PUSH(&reading->texts, strings->strings.items[id]);
    return true;
}

static bool take_module(void *context, const Record *record)
{
    Reading *reading = context;
    const char *path = text_numbered(reading, record->numbers[0]);
    const char *build_id = text_numbered(reading, record->numbers[1]);
    reading->module = path && build_id ? stored_names_add(reading->names, path, build_id) : NULL;
    return reading->module;
}

static bool take_answer(void *context, const Record *record)
{
    Reading *reading = context;
    const uint64_t *numbers = record->numbers;
    Answer answer = {text_numbered(reading, numbers[2]),
                     numbers[3],
                     {text_numbered(reading, numbers[4]), text_numbered(reading, numbers[5]),
                      (uint32_t)numbers[6], (uint32_t)numbers[7]}};
    if (!reading->module || !answer.name || !answer.place.file || !answer.place.folder)
        return false;
    if (numbers[0] < QUESTION_COUNT)
        stored_names_put(reading->names, reading->module,
                         (StoredAnswer){(Question)numbers[0], numbers[1], answer});
    return true;
}

static bool take_config(void *context, const Record *record)
{
    (void)record;
    StoredModule *module = ((Reading *)context)->module;
    if (module) {
        module->has_rules = true;
        string_list_free(&module->rules);
    }
    return module;
}

static bool take_rule(void *context, const Record *record)
{
    StoredModule *module = ((Reading *)context)->module;
    if (module)
        string_list_take(&module->rules, string_copy_bytes(record->text, record->text_length));
    return module;
}

static bool take_program(void *context, const Record *record)
{
    Reading *reading = context;
    StoredProgram program = {(uint32_t)record->numbers[0],
                             text_numbered(reading, record->numbers[1]),
                             text_numbered(reading, record->numbers[2])};
    if (!program.path || !program.build_id)
        return false;
    stored_names_add_program(reading->names, program);
    return true;
}

void stored_names_read(StoredNames *names, InputFolder *folder, TraceFile *file)
{
    static const RecordKind kinds[] = {
        [NAMES_TEXT] = {0, take_text},     [NAMES_MODULE] = {2, take_module},
        [NAMES_ANSWER] = {8, take_answer}, [NAMES_CONFIG] = {0, take_config},
        [NAMES_RULE] = {0, take_rule},     [NAMES_PROGRAM] = {3, take_program}};
    Reading reading = {.names = names};
    file->position = file->header_size;
    records_read(folder, file, kinds, COUNT_OF(kinds), &reading);
    file->is_cut_off = file->position < file->size;
    ARRAY_FREE(&reading.texts);
}

static uint32_t number_of(const StoredNames *names, const char *text)
{
    return string_pool_find(&names->strings, text, strlen(text));
}

static void add_module(Text *file, const StoredNames *names, const StoredModule *module)
{
    RECORD_ADD(file, NAMES_MODULE, "", number_of(names, module->path),
               number_of(names, module->build_id));
    if (module->has_rules)
        record_add(file, NAMES_CONFIG, NULL, 0, "");
    ARRAY_EACH(rule, &module->rules)
        record_add(file, NAMES_RULE, NULL, 0, *rule);
    ARRAY_EACH(stored, &module->answers) {
        const Answer *answer = &stored->answer;
        RECORD_ADD(file, NAMES_ANSWER, "", stored->question, stored->address,
                   number_of(names, answer->name), answer->start,
                   number_of(names, answer->place.file), number_of(names, answer->place.folder),
                   answer->place.line, answer->place.declared_line);
    }
}

bool stored_names_write(const StoredNames *names, const char *folder, uint32_t pid, Error *error)
{
    static const SideFileHeader header = {SIDE_MAGIC_NAMES, SIDE_FILE_VERSION, 1};
    Text file = {0};
    text_add_bytes(&file, &header, sizeof header);
    ARRAY_EACH(text, &names->strings.strings)
        record_add(&file, NAMES_TEXT, NULL, 0, *text);
    ARRAY_EACH(program, &names->programs)
        RECORD_ADD(&file, NAMES_PROGRAM, "", program->pid, number_of(names, program->path),
                   number_of(names, program->build_id));
    ARRAY_EACH(module, &names->modules)
        if ((*module)->answers.count)
            add_module(&file, names, *module);
    char *name = string_format("trace.%u.names", pid);
    TraceOutput output = {0};
    bool ok = trace_output_create(&output, folder, name, error) &&
              trace_output_append(&output, file.data, file.length, error);
    if (!ok)
        trace_output_remove(&output);
    trace_output_close(&output);
    free(name);
    text_free(&file);
    return ok;
}
