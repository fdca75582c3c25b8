#include "engine/compile/assembler/assembly.h"

#include "engine/base/hash.h"

#include <ctype.h>

#define BLANKS " \t"

static const char *const general_registers[][2] = {
    {"%rax", "%eax"},  {"%rdx", "%edx"},  {"%rcx", "%ecx"},  {"%rbx", "%ebx"},
    {"%rsi", "%esi"},  {"%rdi", "%edi"},  {"%rbp", "%ebp"},  {"%rsp", "%esp"},
    {"%r8", "%r8d"},   {"%r9", "%r9d"},   {"%r10", "%r10d"}, {"%r11", "%r11d"},
    {"%r12", "%r12d"}, {"%r13", "%r13d"}, {"%r14", "%r14d"}, {"%r15", "%r15d"},
};

int register_named(const char *operand)
{
    if (*operand != '%')
        return REGISTER_NONE;
    if (string_starts_with(operand, "%xmm")) {
        long number = REGISTER_XMM0 + strtol(operand + strlen("%xmm"), NULL, 10);
        return number >= REGISTER_XMM0 && number < REGISTER_COUNT ? (int)number : REGISTER_NONE;
    }
    for (int i = 0; i < (int)COUNT_OF(general_registers); i++)
        if (string_equal(operand, general_registers[i][0]) ||
            string_equal(operand, general_registers[i][1]))
            return i;
    return REGISTER_NONE;
}

const char *register_name(int number)
{
    return general_registers[number][0];
}

static void split_operands(AssemblyLine *line, char *operands)
{
    char *comma = NULL;
    int depth = 0;
    for (char *at = operands; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at == ',' && depth == 0)
            comma = at;
    }
    line->source = comma ? operands : "";
    line->last = comma ? comma + 1 + strspn(comma + 1, BLANKS) : operands;
    if (comma)
        *comma = '\0';
}

/* GCC writes its call of __fentry__ after a label on the same line. It reads as that label. */
static void read_line(AssemblyLine *line, char *text)
{
    size_t length = strcspn(text, "#");
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    char *word = text + strspn(text, BLANKS), *end = word + strcspn(word, BLANKS);
    split_operands(line, end + strspn(end, BLANKS));
    *end = '\0';
    line->word = word;
    if (end == word) {
        line->kind = LINE_EMPTY;
    } else if (end[-1] == ':') {
        end[-1] = '\0';
        line->kind = LINE_LABEL;
    } else {
        line->kind = *word == '.' ? LINE_DIRECTIVE : LINE_INSTRUCTION;
    }
}

void assembly_read(Assembly *assembly, const char *text)
{
    *assembly = (Assembly){.words = string_copy(text)};
    bool is_inline = false;
    for (size_t start = 0, end; text[start]; start = end) {
        char *words = assembly->words + start;
        size_t length = strcspn(words, "\n");
        end = start + length + (words[length] != '\0');
        words[length] = '\0';
        const char *first = words + strspn(words, BLANKS);
        is_inline = string_equal(first, "#APP") || (is_inline && !string_equal(first, "#NO_APP"));
        AssemblyLine line = {.start = start, .end = end, .is_inline = is_inline};
        read_line(&line, words);
        if (line.kind == LINE_LABEL && !string_starts_with(line.word, ".Ltmp") &&
            !string_starts_with(line.word, ".LVL"))
            id_map_put(&assembly->labels, hash_string(HASH_SEED, line.word),
                       (uint32_t)assembly->lines.count);
        ARRAY_PUSH(&assembly->lines, line);
    }
}

uint32_t assembly_find_label(const Assembly *assembly, const char *label)
{
    uint32_t index = id_map_get(&assembly->labels, hash_string(HASH_SEED, label));
    return index != NO_ID && string_equal(assembly->lines.items[index].word, label) ? index : NO_ID;
}

void assembly_free(Assembly *assembly)
{
    ARRAY_FREE(&assembly->lines);
    id_map_free(&assembly->labels);
    free(assembly->words);
}
