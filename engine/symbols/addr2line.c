#include "engine/symbols/addr2line.h"

#include "engine/base/files.h"
#include "engine/process/tool.h"
#include "engine/symbols/source_paths.h"

#include <inttypes.h>

typedef struct {
    SourcePlace frames[FRAME_CHOICES];
    size_t frame_count;
} Answer;

struct Addr2line {
    StringList argv;
    Text questions;
    size_t answered; /* the answers after these still wait for the program */
    ARRAY(Answer) answers;
    IdMap answer_by_address;
    StringPool strings;
    char *problem;
};

Addr2line *addr2line_create(const char *command, const char *binary_path, Error *error)
{
    StringList argv = {0};
    string_list_split(&argv, command, path_exists(command) ? "" : " \t");
    char *program = argv.count ? path_find_program(argv.items[0]) : NULL;
    if (!program) {
        string_list_free(&argv);
        error_set(error, ERROR_USAGE, "cannot find the addr2line program '%s'", command);
        error_hint(error, "leave out --addr2line and CALLSIGHT_ADDR2LINE to use the built-in one");
        return NULL;
    }
    free(program);
    string_list_split(&argv, "-a -f -i -e", " ");
    string_list_add(&argv, binary_path);
    Addr2line *tool = NEW(Addr2line);
    tool->argv = argv;
    return tool;
}

void addr2line_free(Addr2line *tool)
{
    if (!tool)
        return;
    string_list_free(&tool->argv);
    text_free(&tool->questions);
    ARRAY_FREE(&tool->answers);
    id_map_free(&tool->answer_by_address);
    string_pool_free(&tool->strings);
    free(tool->problem);
    free(tool);
}

bool binary_check_addr2line(const char *command, Error *error)
{
    Addr2line *tool = addr2line_create(command, "", error);
    bool is_there = tool != NULL;
    addr2line_free(tool);
    return is_there;
}

void addr2line_expect(Addr2line *tool, uint64_t address)
{
    if (id_map_get(&tool->answer_by_address, address) != NO_ID)
        return;
    id_map_put(&tool->answer_by_address, address, (uint32_t)tool->answers.count);
    ARRAY_PUSH(&tool->answers, (Answer){0});
    text_addf(&tool->questions, "0x%" PRIx64 "\n", address);
}

/* `location` is "FILE:LINE", perhaps with " (discriminator N)", or has "?" for what is unknown. */
static void add_frame(Addr2line *tool, Answer *answer, char *location)
{
    SourcePlace place = {.folder = ""};
    char *colon = strrchr(location, ':');
    if (colon && location[0] != '?') {
        *colon = '\0';
        uint32_t file = source_path_id(&tool->strings, "", location);
        place.file = tool->strings.strings.items[file];
        place.line = place.declared_line = (uint32_t)strtoul(colon + 1, NULL, 10);
    }
    if (answer->frame_count < FRAME_OUTERMOST)
        answer->frames[answer->frame_count] = place;
    answer->frames[FRAME_OUTERMOST] = place;
    answer->frame_count++;
}

/* Each address is echoed, and then come two lines a frame. Returns whether any was understood. */
static bool read_answers(Addr2line *tool, char *output)
{
    bool understood = false;
    uint32_t current = NO_ID;
    char *rest = NULL;
    for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (string_starts_with(line, "0x")) {
            current = id_map_get(&tool->answer_by_address, strtoull(line, NULL, 16));
            continue;
        }
        char *location = strtok_r(NULL, "\n", &rest);
        if (!location)
            break;
        if (current != NO_ID) {
            add_frame(tool, &tool->answers.items[current], location);
            understood = true;
        }
    }
    return understood;
}

static void ask_program(Addr2line *tool)
{
    ToolCall call = {.argv = tool->argv.items, .input = &tool->questions};
    ToolResult result;
    Error error;
    if (!tool_run(&call, &result, &error)) {
        tool->problem = string_copy(error.message);
    } else if (!read_answers(tool, result.output.data)) {
        const char *said = text_string(&result.errors);
        tool->problem =
            string_format("%s gave no answer (status %d)%s%.*s", call.argv[0], result.status,
                          *said ? ": " : "", (int)strcspn(said, "\n"), said);
    }
    tool_result_free(&result);
    text_free(&tool->questions);
    tool->answered = tool->answers.count;
}

bool addr2line_find(Addr2line *tool, uint64_t address, FrameChoice frame, SourcePlace *place)
{
    addr2line_expect(tool, address);
    uint32_t index = id_map_get(&tool->answer_by_address, address);
    if (index >= tool->answered && !tool->problem)
        ask_program(tool);
    *place = tool->answers.items[index].frames[frame];
    return place->line != 0;
}

const char *addr2line_problem(const Addr2line *tool)
{
    return tool->problem;
}
