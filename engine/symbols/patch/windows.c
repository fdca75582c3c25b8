/* A hook needs a jump of 5 bytes, and a `ret` has one. So a window grows around the instruction,
 * over its neighbours and over padding, but never over a place that something branches to. That is
 * enough for most. For the rest, in the order of their cost:
 *
 * - A jump of 2 bytes leads to an island: 5 bytes of padding nearby, which hold the long jump.
 * - An exit gets no jump at all, because all that leads to it is moved too.
 * - Ten bytes of other code nearby are moved, to leave room for an island.
 * - A call at the very start of a function, or just after another, is moved. Its stub pushes the
 * same return address.
 *
 * Every window serves one function, so that each can be planned or given up by itself. */
#include "engine/symbols/patch/windows.h"

#include "engine/symbols/patch/flow.h"

enum {
    MOST_STEPS_BACK = 8,
    MOST_WINDOWS_AN_EXIT = 64
};

typedef struct {
    Code *code;
    Windows *windows;
    uint8_t *is_overwritten; /* for each byte of the code */
} Placer;

typedef enum {
    GROW_FORWARD = 0,
    GROW_BACKWARD_TOO = 1,
    GROW_OVER_A_CALL = 2,
} Growth;

static Instruction *instruction(const Placer *placer, uint32_t index)
{
    return &placer->code->instructions.items[index];
}

static const Piece *piece_of(const Placer *placer, uint32_t index)
{
    return code_piece_at(placer->code, instruction(placer, index)->address);
}

static uint8_t *overwritten_at(const Placer *placer, uint32_t address)
{
    return &placer->is_overwritten[address - placer->code->start];
}

static bool is_movable(const Placer *placer, uint32_t index)
{
    return !(instruction(placer, index)->marks & (INSN_STAYS | INSN_PADDING)) &&
           !window_of(placer->windows, index);
}

static bool goes_on(const Instruction *instruction)
{
    return instruction->flow <= FLOW_JUMP_IF;
}

/* The bytes after an instruction that will never run, up to `wanted`. */
static uint32_t dead_bytes_after(const Placer *placer, uint32_t index, uint32_t wanted)
{
    uint32_t start = instruction_end(instruction(placer, index)), end = start;
    while (end - start < wanted && ++index < placer->code->instructions.count) {
        const Instruction *next = instruction(placer, index);
        const Window *window = window_of(placer->windows, index);
        if (next->address != end ||
            !((next->marks & INSN_PADDING) || (window && !window->jump_size)))
            break;
        for (; end < instruction_end(next); end++)
            if (*overwritten_at(placer, end))
                return end - start;
    }
    return end - start;
}

static bool has_room(const Placer *placer, const Window *window, uint32_t size)
{
    uint32_t own = instruction_end(instruction(placer, window->last)) -
                   instruction(placer, window->first)->address;
    return own >= size || own + dead_bytes_after(placer, window->last, size - own) >= size;
}

static bool grow(const Placer *placer, Window *window, uint32_t size, Growth growth)
{
    const Piece *piece = piece_of(placer, window->first);
    if (!is_movable(placer, window->first) ||
        (instruction_is_call(instruction(placer, window->first)) && !(growth & GROW_OVER_A_CALL)))
        return false;
    while (!has_room(placer, window, size)) {
        uint32_t next = window->last + 1, previous = window->first - 1;
        if (next < piece->end && goes_on(instruction(placer, window->last)) &&
            is_movable(placer, next) &&
            !instruction_is_reached_from_afar(instruction(placer, next)) &&
            (!instruction_is_call(instruction(placer, next)) || (growth & GROW_OVER_A_CALL)))
            window->last = next;
        else if ((growth & GROW_BACKWARD_TOO) && window->first > piece->first &&
                 !instruction_is_reached_from_afar(instruction(placer, window->first)) &&
                 is_movable(placer, previous) && goes_on(instruction(placer, previous)))
            window->first = previous;
        else
            return false;
    }
    return true;
}

static void mark_window(Placer *placer, const Window *window, uint32_t number)
{
    for (uint32_t i = window->first; i <= window->last; i++)
        placer->windows->of_instruction[i] = number;
    memset(overwritten_at(placer, instruction(placer, window->first)->address), number != 0,
           window->jump_size);
    if (window->island)
        memset(overwritten_at(placer, window->island), number != 0, PLAN_NEAR_JUMP);
}

static void add_window(Placer *placer, Window window)
{
    ARRAY_PUSH(&placer->windows->all, window);
    mark_window(placer, &window, (uint32_t)placer->windows->all.count);
}

static void remove_window(Placer *placer, Window *window)
{
    mark_window(placer, window, 0);
    window->role = WINDOW_UNUSED;
}

static void remove_windows_from(Placer *placer, size_t count)
{
    while (placer->windows->all.count > count)
        remove_window(placer, &placer->windows->all.items[--placer->windows->all.count]);
}

static Window window_at(uint32_t index, const Piece *function, WindowRole role)
{
    return (Window){index, index, function->function, .role = role};
}

static bool place_near(Placer *placer, Window window, Growth growth)
{
    if (!grow(placer, &window, PLAN_NEAR_JUMP, growth))
        return false;
    window.jump_size = PLAN_NEAR_JUMP;
    add_window(placer, window);
    return true;
}

static bool is_in_reach(uint32_t jump, uint32_t island)
{
    int64_t distance = (int64_t)island - (jump + PLAN_SHORT_JUMP);
    return distance >= INT8_MIN && distance <= INT8_MAX;
}

/* The instructions from `*first` to before the result are all that a short jump can reach. */
static uint32_t instructions_around(const Placer *placer, uint32_t index, uint32_t *first)
{
    uint32_t address = instruction(placer, index)->address, end = index;
    for (*first = index; *first > 0 && address - instruction(placer, *first)->address < -INT8_MIN;)
        --*first;
    while (end < placer->code->instructions.count &&
           is_in_reach(address, instruction(placer, end)->address))
        end++;
    return end;
}

static uint32_t island_in_padding(const Placer *placer, uint32_t index)
{
    uint32_t jump = instruction(placer, index)->address, i, run_start = 0, run_end = 0;
    for (uint32_t end = instructions_around(placer, index, &i); i < end; i++) {
        const Instruction *filler = instruction(placer, i);
        for (uint32_t at = filler->address;
             (filler->marks & INSN_PADDING) && at < instruction_end(filler); at++) {
            if (*overwritten_at(placer, at) || !is_in_reach(jump, at))
                continue;
            run_start = at == run_end ? run_start : at;
            run_end = at + 1;
            if (run_end - run_start == PLAN_NEAR_JUMP)
                return run_start;
        }
    }
    return 0;
}

static bool holds_exit(const Placer *placer, const Window *window)
{
    for (uint32_t i = window->first; i <= window->last; i++)
        if (instruction(placer, i)->marks & INSN_EXIT)
            return true;
    return false;
}

static uint32_t island_by_moving(Placer *placer, uint32_t index, const Window *user)
{
    uint32_t jump = instruction(placer, index)->address, i;
    for (uint32_t end = instructions_around(placer, index, &i); i < end; i++) {
        uint32_t island = instruction(placer, i)->address + PLAN_NEAR_JUMP;
        Window host = {i,
                       i,
                       user->function,
                       .jump_size = PLAN_NEAR_JUMP,
                       .is_needed_by_others = true,
                       .role = user->role == WINDOW_ENTRY ? WINDOW_ENTRY_ISLAND : WINDOW_EXIT};
        const Piece *piece = piece_of(placer, i);
        if (is_in_reach(jump, island) && flow_is_known(placer->code, piece) &&
            (i != piece->first || piece->verdict >= PLAN_NOT_SELECTED) &&
            grow(placer, &host, 2 * PLAN_NEAR_JUMP, GROW_FORWARD) && !holds_exit(placer, &host) &&
            instruction_end(instruction(placer, host.last)) >= island + PLAN_NEAR_JUMP) {
            add_window(placer, host);
            return island;
        }
    }
    return 0;
}

static bool place_short(Placer *placer, Window window, Growth growth, bool may_move_others)
{
    if (!grow(placer, &window, PLAN_SHORT_JUMP, growth))
        return false;
    size_t index = placer->windows->all.count;
    window.jump_size = PLAN_SHORT_JUMP;
    add_window(placer, window);
    uint32_t island = may_move_others ? island_by_moving(placer, window.first, &window)
                                      : island_in_padding(placer, window.first);
    if (!island) {
        remove_windows_from(placer, index);
        return false;
    }
    placer->windows->all.items[index].island = island;
    mark_window(placer, &placer->windows->all.items[index], (uint32_t)index + 1);
    return true;
}

static bool place_without_jump(Placer *placer, uint32_t index, const Piece *function, int steps);

/* Sees to it that an instruction which leads to a window without a jump runs in a stub. */
static bool move_predecessor(Placer *placer, uint32_t index, const Piece *function, int steps)
{
    Window wanted = window_at(index, function, WINDOW_EXIT);
    if (!window_of(placer->windows, index) && !place_near(placer, wanted, GROW_BACKWARD_TOO) &&
        !place_short(placer, wanted, GROW_BACKWARD_TOO, false) &&
        !place_without_jump(placer, index, function, steps - 1) &&
        !place_short(placer, wanted, GROW_BACKWARD_TOO, true))
        return false;
    Window *window = window_of(placer->windows, index);
    window->is_needed_by_others = true;
    return window->function == function->function;
}

static bool place_without_jump(Placer *placer, uint32_t index, const Piece *function, int steps)
{
    const Instruction *moved = instruction(placer, index);
    if (!steps || (moved->marks & INSN_PINNED) || !is_movable(placer, index) ||
        instruction_is_call(moved))
        return false;
    size_t before = placer->windows->all.count;
    add_window(placer, window_at(index, function, WINDOW_EXIT));
    bool is_fallen_into = moved[-1].flow < FLOW_JUMP && !(moved[-1].marks & INSN_PADDING);
    bool ok = !is_fallen_into || move_predecessor(placer, index - 1, function, steps);
    for (const Piece *part = function; part && (moved->marks & INSN_BRANCHED_TO);
         part = code_next_part(placer->code, part))
        for (uint32_t i = part->first; ok && i < part->end; i++)
            if (instruction_is_direct_jump(instruction(placer, i)) &&
                instruction(placer, i)->target == moved->address)
                ok = placer->windows->all.count - before < MOST_WINDOWS_AN_EXIT &&
                     move_predecessor(placer, i, function, steps);
    if (!ok)
        remove_windows_from(placer, before);
    return ok;
}

static bool place_entry_somehow(Placer *placer, const Piece *function)
{
    Window entry = window_at(function->first, function, WINDOW_ENTRY);
    return place_short(placer, entry, GROW_FORWARD, false) ||
           place_short(placer, entry, GROW_FORWARD, true) ||
           place_near(placer, entry, GROW_OVER_A_CALL);
}

static bool place_exit_somehow(Placer *placer, const Piece *function, uint32_t index)
{
    Window exit = window_at(index, function, WINDOW_EXIT);
    return place_near(placer, exit, GROW_BACKWARD_TOO) ||
           place_short(placer, exit, GROW_BACKWARD_TOO, false) ||
           place_without_jump(placer, index, function, MOST_STEPS_BACK) ||
           place_short(placer, exit, GROW_BACKWARD_TOO, true);
}

/* Returns false if an exit is left without a window. */
static bool place_exits(Placer *placer, const Piece *function, bool by_any_means)
{
    for (const Piece *part = function; part; part = code_next_part(placer->code, part)) {
        for (uint32_t i = part->first; i < part->end; i++) {
            if (!(instruction(placer, i)->marks & INSN_EXIT) || window_of(placer->windows, i))
                continue;
            if (!by_any_means)
                place_near(placer, window_at(i, function, WINDOW_EXIT), GROW_BACKWARD_TOO);
            else if (!place_exit_somehow(placer, function, i))
                return false;
        }
    }
    return true;
}

static bool is_to_be_patched(const Piece *piece)
{
    return piece_is_function(piece) && piece->verdict < PLAN_NOT_SELECTED;
}

static bool is_to_be_timed(const Piece *piece)
{
    return piece_is_function(piece) && piece->verdict == PLAN_TIMED;
}

static bool makes_tail_call(const Code *code, const Piece *function)
{
    for (const Piece *part = function; part; part = code_next_part(code, part))
        for (uint32_t i = part->first; i < part->end; i++)
            if ((code->instructions.items[i].marks & INSN_EXIT) &&
                code->instructions.items[i].flow != FLOW_RETURN)
                return true;
    return false;
}

static bool may_call_tail_caller(const Placer *placer, const Instruction *call,
                                 const bool *is_tail_caller)
{
    const Piece *callee =
        call->flow == FLOW_CALL ? code_piece_at(placer->code, call->target) : NULL;
    return (call->marks & INSN_MAY_CALL_PATCHED) || (callee && is_tail_caller[callee->function]);
}

/* After a call that never returns comes another block, which may have flags of its own. */
static bool may_lose_flags(const Placer *placer, const Piece *piece, uint32_t index)
{
    FlagUse use = code_flag_use(placer->code, piece, index);
    return use == FLAGS_DEAD || (use == FLAGS_MAYBE_READ && !(instruction(placer, index)->marks &
                                                              (INSN_BRANCHED_TO | INSN_LABEL)));
}

/* Where an exit follows too soon to leave room, its window is begun earlier. */
static bool stretch_window_back(Placer *placer, const Piece *piece, uint32_t index)
{
    uint32_t next = index;
    while (next - index < PLAN_NEAR_JUMP && next + 1 < piece->end && is_movable(placer, next) &&
           goes_on(instruction(placer, next)) &&
           !instruction_is_reached_from_afar(instruction(placer, next + 1)))
        next++;
    Window *window = window_of(placer->windows, next);
    if (!window || window->role != WINDOW_EXIT || window->jump_size != PLAN_NEAR_JUMP)
        return false;
    uint32_t number = placer->windows->of_instruction[next];
    mark_window(placer, window, 0);
    window->first = index;
    mark_window(placer, window, number);
    return true;
}

static void place_landing(Placer *placer, const Piece *piece, uint32_t index)
{
    Window landing = window_at(index, piece, WINDOW_LANDING);
    if (window_of(placer->windows, index) || place_near(placer, landing, GROW_FORWARD) ||
        stretch_window_back(placer, piece, index) ||
        place_short(placer, landing, GROW_FORWARD, false) ||
        place_near(placer, landing, GROW_OVER_A_CALL))
        window_of(placer->windows, index)->has_landing = true;
}

/* A tail call to code without hooks comes back unseen to the caller's caller. A hook there says
 * when, as one at a landing pad does for an exception. */
static void place_landings(Placer *placer)
{
    const Code *code = placer->code;
    bool *is_tail_caller = memory_alloc(code->pieces.count, sizeof(bool));
    ARRAY_EACH(piece, &code->pieces)
        if (is_to_be_timed(piece))
            is_tail_caller[piece->function] = makes_tail_call(code, piece);
    ARRAY_EACH(piece, &code->pieces) {
        for (uint32_t i = piece->first + !piece->is_cold;
             flow_is_known(code, piece) && i < piece->end; i++) {
            bool catches = instruction(placer, i)->marks & INSN_CATCHES;
            if (!(catches ||
                  (i > piece->first &&
                   may_call_tail_caller(placer, instruction(placer, i - 1), is_tail_caller))) ||
                !may_lose_flags(placer, piece, i))
                continue;
            place_landing(placer, piece, i);
        }
    }
    free(is_tail_caller);
}

static void remove_needless_exits(Placer *placer)
{
    ARRAY_EACH(window, &placer->windows->all)
        if (window->role == WINDOW_EXIT &&
            !is_to_be_timed(&placer->code->pieces.items[window->function]))
            remove_window(placer, window);
}

void windows_place(Windows *windows, Code *code)
{
    *windows =
        (Windows){.of_instruction = memory_alloc(code->instructions.count, sizeof(uint32_t))};
    Placer placer = {code, windows, memory_alloc(code->end - code->start, 1)};
    /* Plain windows come first, so that a function's padding goes to it before its neighbours. */
    ARRAY_EACH(piece, &code->pieces) {
        if (is_to_be_patched(piece) &&
            place_near(&placer, window_at(piece->first, piece, WINDOW_ENTRY), GROW_FORWARD) &&
            is_to_be_timed(piece))
            place_exits(&placer, piece, false);
    }
    ARRAY_EACH(piece, &code->pieces)
        if (is_to_be_patched(piece) && !window_of(windows, piece->first) &&
            !place_entry_somehow(&placer, piece))
            code_judge(code, piece, PLAN_TOO_SHORT);
    ARRAY_EACH(piece, &code->pieces)
        if (is_to_be_timed(piece) && !place_exits(&placer, piece, true))
            code_judge(code, piece, PLAN_EXIT_TOO_SHORT);
    remove_needless_exits(&placer);
    place_landings(&placer);
    free(placer.is_overwritten);
}

void windows_free(Windows *windows)
{
    ARRAY_FREE(&windows->all);
    free(windows->of_instruction);
}
