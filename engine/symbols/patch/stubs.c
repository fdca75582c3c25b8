/* A stub is a copy of a window, with a call of a hook before each exit, and a jump back. The stubs
 * of entries come first and lie close together, because they are all that is left to run once a
 * function is only counted. Each begins with a slot that jumps aside to call the entry hook, and
 * that the runtime may overwrite with a count.
 *
 * What a counted call costs is mostly its two jumps, so both are avoided where they can be. Direct
 * calls are aimed at the stub itself, and the stub goes on copying for as long as it may meet a
 * branch of the function's own, which then takes the place of the jump back. */
#include "engine/symbols/patch/stubs.h"

#include "engine/symbols/patch/flow.h"

enum {
    OPCODE_CALL = 0xE8,
    OPCODE_JUMP = 0xE9,
    OPCODE_SHORT_JUMP = 0xEB,
    OPCODE_INDIRECT = 0xFF,
    OPCODE_TRAP = 0xCC,
    MOST_BYTES_COPIED = 96,
    CACHE_LINE = 64,
};

typedef ARRAY(uint32_t) Offsets;

/* A displacement that leads to the copy of an instruction, which may not be written yet. */
typedef struct {
    uint32_t offset, instruction;
} Link;

typedef struct {
    const Code *code;
    const Windows *windows;
    Text *plan;
    uint32_t hook_jumps[PLAN_HOOKS];
    uint32_t *stub_of_window, *function_of_piece;
    struct plan_hook_call next_call; /* what the hook calls of the current window have in common */
    ARRAY(Link) links;
    ARRAY(struct plan_function) functions;
    ARRAY(struct plan_write) writes;
    ARRAY(struct plan_origin) origins;
    ARRAY(struct plan_hook_call) hook_calls;
    Offsets displacements, addresses;
} Writer;

static uint32_t here(const Writer *writer)
{
    return (uint32_t)writer->plan->length;
}

static void put_byte(Writer *writer, unsigned byte)
{
    text_add_char(writer->plan, (char)byte);
}

static void put_word(Writer *writer, uint32_t word)
{
    text_add_bytes(writer->plan, &word, sizeof word);
}

static void align(Writer *writer, uint32_t unit)
{
    while (here(writer) % unit)
        put_byte(writer, OPCODE_TRAP);
}

static void aim(Writer *writer, uint32_t displacement, uint32_t target)
{
    uint32_t distance = target - (displacement + 4);
    memcpy(writer->plan->data + displacement, &distance, sizeof distance);
}

static void put_branch_within(Writer *writer, unsigned opcode, uint32_t target)
{
    put_byte(writer, opcode);
    put_word(writer, target - (here(writer) + 4));
}

static void stand_for(Writer *writer, uint32_t address)
{
    const struct plan_origin *last = writer->origins.count ? ARRAY_LAST(&writer->origins) : NULL;
    if (!last || last->address != address || last->is_slot)
        ARRAY_PUSH(&writer->origins, (struct plan_origin){here(writer), address});
}

static void put_hook_call(Writer *writer, enum plan_hook hook)
{
    put_branch_within(writer, OPCODE_CALL, writer->hook_jumps[hook]);
    writer->next_call.offset = here(writer);
    writer->next_call.hook = hook;
    ARRAY_PUSH(&writer->hook_calls, writer->next_call);
}

/* The last four bytes of a branch to an address of the binary. */
static void put_destination(Writer *writer, uint32_t address)
{
    uint32_t index = code_instruction_at(writer->code, address);
    const Window *window = index == NO_ID ? NULL : window_of(writer->windows, index);
    if (window && window->first == index && (!window->jump_size || window->role == WINDOW_ENTRY))
        ARRAY_PUSH(&writer->links, (Link){here(writer), index});
    else
        ARRAY_PUSH(&writer->displacements, here(writer));
    put_word(writer, address - (here(writer) + 4));
}

static void put_jump(Writer *writer, uint32_t address)
{
    put_byte(writer, OPCODE_JUMP);
    put_destination(writer, address);
}

static uint32_t put_copy(Writer *writer, const Piece *piece, const Instruction *instruction)
{
    uint32_t start = here(writer);
    text_add_bytes(writer->plan, instruction_bytes(piece, instruction), instruction->length);
    if (instruction->relative_at) {
        uint32_t distance = instruction->target - here(writer);
        memcpy(writer->plan->data + start + instruction->relative_at, &distance, sizeof distance);
        ARRAY_PUSH(&writer->displacements, start + instruction->relative_at);
    }
    return start;
}

static unsigned condition_of(const Piece *piece, const Instruction *jump)
{
    const uint8_t *end = instruction_bytes(piece, jump) + jump->length;
    bool is_near = jump->length >= 6 && end[-6] == 0x0F;
    return (is_near ? end[-5] : end[-2]) & 0x0FU;
}

static void put_conditional_jump(Writer *writer, const Piece *piece, const Instruction *jump,
                                 bool is_hooked)
{
    unsigned condition = condition_of(piece, jump);
    if (!is_hooked) {
        put_byte(writer, 0x0F);
        put_byte(writer, 0x80 | condition);
        put_destination(writer, jump->target);
        return;
    }
    put_byte(writer, 0x70 | (condition ^ 1));
    put_byte(writer, 2 * PLAN_NEAR_JUMP);
    put_hook_call(writer, PLAN_HOOK_TAIL_CALL);
    put_jump(writer, jump->target);
}

/* Pushes the address that the call would have, and jumps. */
static void put_call(Writer *writer, const Piece *piece, const Instruction *call)
{
    put_byte(writer, OPCODE_INDIRECT);
    put_byte(writer, 0x35);
    uint32_t displacement = here(writer);
    put_word(writer, 0);
    stand_for(writer, (uint32_t)code_function_of(writer->code, piece)->address);
    if (call->flow == FLOW_CALL) {
        put_jump(writer, call->target);
    } else {
        uint32_t copy = put_copy(writer, piece, call);
        char *opcode = memchr(writer->plan->data + copy, OPCODE_INDIRECT, call->length);
        opcode[1] ^= (2 << 3) ^ (4 << 3); /* FF /2 is a call, and FF /4 a jump */
    }
    align(writer, 8);
    aim(writer, displacement, here(writer));
    ARRAY_PUSH(&writer->addresses, here(writer));
    put_word(writer, instruction_end(call));
    put_word(writer, 0);
}

static bool hooks_exits(const Writer *writer, const Window *window)
{
    return window->role != WINDOW_LANDING &&
           writer->code->pieces.items[window->function].verdict == PLAN_TIMED;
}

/* Whether a stub can go on at this instruction, which is not so in the middle of a window. */
static bool can_be_entered(const Writer *writer, uint32_t index)
{
    const Window *window = window_of(writer->windows, index);
    return !window || window->first == index;
}

/* The last instruction that the stub of an entry copies. Those beyond its window stay in place. */
static uint32_t last_of_entry_stub(const Writer *writer, const Window *window)
{
    const Instruction *all = writer->code->instructions.items;
    const Piece *function = &writer->code->pieces.items[window->function];
    uint32_t last = window->last;
    for (uint32_t i = last + 1; i < function->end && all[i - 1].flow <= FLOW_JUMP_IF; i++) {
        if (instruction_is_call(&all[i]) || (all[i].marks & INSN_STAYS) ||
            instruction_end(&all[i]) - function->address > MOST_BYTES_COPIED)
            break;
        if (all[i].flow >= FLOW_JUMP ||
            (all[i].flow == FLOW_JUMP_IF && i + 1 < function->end && can_be_entered(writer, i + 1)))
            last = i;
    }
    return last;
}

static void put_instructions(Writer *writer, const Window *window)
{
    const Instruction *first = &writer->code->instructions.items[window->first];
    const Instruction *last =
        &writer->code->instructions
             .items[window->role == WINDOW_ENTRY ? last_of_entry_stub(writer, window)
                                                 : window->last];
    const Piece *piece = code_piece_at(writer->code, first->address);
    for (const Instruction *instruction = first; instruction <= last; instruction++) {
        bool is_hooked = (instruction->marks & INSN_EXIT) && hooks_exits(writer, window);
        stand_for(writer, instruction->address);
        if (is_hooked && instruction->flow != FLOW_JUMP_IF)
            put_hook_call(writer,
                          instruction->flow == FLOW_RETURN ? PLAN_HOOK_EXIT : PLAN_HOOK_TAIL_CALL);
        if (instruction->flow == FLOW_JUMP_IF)
            put_conditional_jump(writer, piece, instruction, is_hooked);
        else if (instruction->flow == FLOW_JUMP)
            put_jump(writer, instruction->target);
        else if (instruction_is_call(instruction))
            put_call(writer, piece, instruction);
        else
            put_copy(writer, piece, instruction);
    }
    if (last->flow <= FLOW_JUMP_IF) {
        stand_for(writer, instruction_end(last));
        put_jump(writer, instruction_end(last));
    }
}

static void add_write(Writer *writer, uint32_t address, uint32_t target, uint8_t opcode)
{
    uint8_t size = opcode == OPCODE_SHORT_JUMP ? PLAN_SHORT_JUMP : PLAN_NEAR_JUMP;
    struct plan_write write = {address, target, opcode, size};
    for (uint8_t i = 0; i < size; i++) {
        const Piece *piece = code_piece_at(writer->code, address + i);
        write.original[i] = piece->bytes[address + i - piece->address];
    }
    ARRAY_PUSH(&writer->writes, write);
}

static uint32_t *stub_of(const Writer *writer, const Window *window)
{
    return &writer->stub_of_window[window - writer->windows->all.items];
}

/* Returns its offset. The jumps in it are aimed later. */
static uint32_t put_slot(Writer *writer, struct plan_function *function, uint32_t first)
{
    function->free_register = (uint16_t)code_free_register(writer->code, first);
    align(writer, CACHE_LINE);
    ARRAY_PUSH(&writer->origins, (struct plan_origin){here(writer), function->address, true});
    if (PLAN_SAVING_SIZE(function))
        text_add(writer->plan, "\x4c\x8b\x5c\x24\xf8"); /* mov -8(%rsp), %r11 */
    put_branch_within(writer, OPCODE_JUMP, 0);
    uint32_t slot = here(writer);
    put_branch_within(writer, OPCODE_JUMP, 0);
    while (here(writer) < slot + PLAN_SLOT_SIZE(function))
        put_byte(writer, OPCODE_TRAP);
    return slot;
}

static void put_window(Writer *writer, const Window *window)
{
    const Instruction *first = &writer->code->instructions.items[window->first];
    uint32_t function = writer->function_of_piece[window->function], stub = here(writer);
    if (window->role == WINDOW_ENTRY)
        stub = writer->functions.items[function].slot =
            put_slot(writer, &writer->functions.items[function], window->first);
    *stub_of(writer, window) = stub;
    if (window->island)
        add_write(writer, window->island, stub, OPCODE_JUMP);
    bool is_removable =
        window->role >= WINDOW_EXIT && window->jump_size && !window->is_needed_by_others;
    writer->next_call.write = is_removable ? (uint32_t)writer->writes.count : PLAN_NO_WRITE;
    writer->next_call.function = function;
    if (window->jump_size)
        add_write(writer, first->address, window->island ? window->island : stub,
                  window->island ? OPCODE_SHORT_JUMP : OPCODE_JUMP);
    stand_for(writer, first->address);
    if (window->has_landing)
        put_hook_call(writer, first->marks & INSN_CATCHES ? PLAN_HOOK_CATCH : PLAN_HOOK_LANDING);
    put_instructions(writer, window);
}

static void put_entry_hook(Writer *writer, struct plan_function *function)
{
    aim(writer, function->slot - 4, here(writer));
    aim(writer, function->slot + 1, here(writer));
    stand_for(writer, function->address);
    writer->next_call.write = PLAN_NO_WRITE;
    writer->next_call.function = (uint32_t)(function - writer->functions.items);
    put_hook_call(writer, PLAN_HOOK_ENTER);
    function->entry_hook = here(writer);
    put_branch_within(writer, OPCODE_JUMP, function->slot + PLAN_SLOT_SIZE(function));
}

static void put_hook_jumps(Writer *writer, struct plan_header *header)
{
    header->hook_addresses = here(writer);
    for (int i = 0; i < 2 * PLAN_HOOKS; i++)
        put_word(writer, 0);
    for (uint32_t hook = 0; hook < PLAN_HOOKS; hook++) {
        align(writer, 8);
        writer->hook_jumps[hook] = here(writer);
        put_byte(writer, OPCODE_INDIRECT);
        put_branch_within(writer, 0x25, header->hook_addresses + 8 * hook);
    }
}

static void aim_direct_calls(Writer *writer)
{
    const Code *code = writer->code;
    ARRAY_EACH(piece, &code->pieces) {
        for (uint32_t i = piece->first; flow_is_known(code, piece) && i < piece->end; i++) {
            const Instruction *call = &code->instructions.items[i];
            uint8_t opcode = *instruction_bytes(piece, call);
            if ((opcode != OPCODE_CALL && opcode != OPCODE_JUMP) || window_of(writer->windows, i))
                continue;
            uint32_t callee = code_instruction_at(code, call->target);
            const Window *entry = callee == NO_ID ? NULL : window_of(writer->windows, callee);
            if (entry && entry->role == WINDOW_ENTRY && entry->first == callee)
                add_write(writer, call->address, *stub_of(writer, entry), opcode);
        }
    }
}

static void put_stubs(Writer *writer)
{
    ARRAY_EACH(window, &writer->windows->all)
        if (window->role == WINDOW_ENTRY)
            put_window(writer, window);
    ARRAY_EACH(function, &writer->functions)
        if (function->slot)
            put_entry_hook(writer, function);
    ARRAY_EACH(window, &writer->windows->all)
        if (window->role > WINDOW_ENTRY)
            put_window(writer, window);
    ARRAY_EACH(link, &writer->links)
        aim(writer, link->offset, *stub_of(writer, window_of(writer->windows, link->instruction)));
}

static void list_functions(Writer *writer, struct plan_header *header)
{
    ARRAY_EACH(piece, &writer->code->pieces) {
        if (!piece_is_function(piece))
            continue;
        writer->function_of_piece[piece->function] = (uint32_t)writer->functions.count;
        ARRAY_PUSH(&writer->functions,
                   (struct plan_function){(uint32_t)piece->address, (uint16_t)piece->verdict});
        header->verdict_counts[piece->verdict]++;
    }
}

static struct plan_table put_table(Writer *writer, const void *items, size_t count, size_t size)
{
    struct plan_table table = {here(writer), (uint32_t)count};
    if (count)
        text_add_bytes(writer->plan, items, count * size);
    return table;
}

#define PUT_AND_FREE(writer, header, name)                                                         \
    ((header)->name = put_table(writer, (writer)->name.items, (writer)->name.count,                \
                                sizeof *(writer)->name.items),                                     \
     ARRAY_FREE(&(writer)->name))

void stubs_write_plan(const Code *code, const Windows *windows, Text *plan)
{
    Writer writer = {code, windows, plan,
                     .stub_of_window = memory_alloc(windows->all.count, sizeof(uint32_t)),
                     .function_of_piece = memory_alloc(code->pieces.count, sizeof(uint32_t))};
    struct plan_header header = {PLAN_MAGIC};
    text_add_bytes(plan, &header, sizeof header);
    align(&writer, PLAN_PAGE);
    header.stubs.offset = here(&writer);
    list_functions(&writer, &header);
    put_hook_jumps(&writer, &header);
    put_stubs(&writer);
    aim_direct_calls(&writer);
    align(&writer, PLAN_PAGE);
    header.stubs.count = here(&writer) - header.stubs.offset;
    PUT_AND_FREE(&writer, &header, functions);
    PUT_AND_FREE(&writer, &header, writes);
    PUT_AND_FREE(&writer, &header, hook_calls);
    PUT_AND_FREE(&writer, &header, origins);
    PUT_AND_FREE(&writer, &header, displacements);
    PUT_AND_FREE(&writer, &header, addresses);
    const char *name = *code->file->build_id ? code->file->build_id : code->file->path;
    header.binary = put_table(&writer, name, strlen(name) + 1, 1);
    memcpy(plan->data, &header, sizeof header);
    ARRAY_FREE(&writer.links);
    free(writer.stub_of_window);
    free(writer.function_of_piece);
}
