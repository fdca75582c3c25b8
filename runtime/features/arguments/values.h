/* Takes the values that a probe names, and keeps each as the operands of its operation. A probe
 * with `reads_memory` needs a guard. */
#ifndef CALLSIGHT_FEATURES_ARGUMENTS_VALUES_H
#define CALLSIGHT_FEATURES_ARGUMENTS_VALUES_H

#include "peek.h"
#include "plan.h"

enum {
    VALUE_MOST_WORDS = 2 + (2 + TRACE_VALUE_NAME_MAX + TRACE_VALUE_TEXT_MAX + 1) / 4
};

/* A thread's values, between being taken and being recorded. */
struct taken_values {
    uint32_t used;
    uint32_t words[TRACE_PROBE_VALUES_MAX * VALUE_MOST_WORDS];
};

struct taking {
    const uint64_t *registers;
    uintptr_t bias;
    struct peeker peeker;
    /* Of the value in hand. */
    char *bytes;
    size_t size;
    uint8_t kind;
};

INTERNAL void taking_put(struct taking *taking, uint8_t kind, const volatile void *bytes,
                         size_t size)
{
    taking->kind = kind;
    taking->size = size;
    bytes_copy(taking->bytes, bytes, size);
}

/* If it fails, the value is the reason. */
INTERNAL bool taking_follow(struct taking *taking, uint64_t pointer, uint64_t offset, void *to,
                            size_t size)
{
    enum peek outcome = peek(&taking->peeker, to, (uintptr_t)(pointer + offset), &size, false);
    if (outcome == PEEK_BAD_ADDRESS)
        taking_put(taking, TRACE_VALUE_UNREADABLE, &pointer, sizeof pointer);
    else if (outcome == PEEK_FORBIDDEN)
        taking_put(taking, TRACE_VALUE_FORBIDDEN, NULL, 0);
    return outcome == PEEK_DONE;
}

INTERNAL uint64_t bits_extend(uint64_t word, unsigned count, bool is_signed)
{
    unsigned unused = count < 64 ? 64 - count : 0;
    return is_signed ? (uint64_t)((int64_t)(word << unused) >> unused) : word << unused >> unused;
}

INTERNAL bool place_read(struct taking *taking, const struct trace_place *place, uint64_t *word)
{
    uint64_t base = taking->registers[place->word];
    unsigned hop;
    *word = place->number;
    if (place->origin == TRACE_ORIGIN_LINKED)
        *word += taking->bias;
    else if (place->origin == TRACE_ORIGIN_REGISTER)
        *word += base >> 8 * place->shift;
    else if (place->origin == TRACE_ORIGIN_FRAME)
        bytes_copy(word, (const void *)(uintptr_t)(base + place->number), place->size);
    else if (place->origin == TRACE_ORIGIN_MEMORY &&
             !taking_follow(taking, base, place->number, word, place->size))
        return false;
    *word = bits_extend(*word, 8U * place->size, place->extends_sign);
    for (hop = 0; hop < place->hop_count; hop++) {
        bool is_last = hop + 1 == place->hop_count;
        uint64_t pointer = *word;
        *word = is_last && place->is_address ? pointer + place->hops[hop] : 0;
        if (!(is_last && place->is_address) &&
            !taking_follow(taking, pointer, place->hops[hop], word, is_last ? place->last_size : 8))
            return false;
    }
    return true;
}

INTERNAL void take_number(struct taking *taking, const struct trace_probe_value *value)
{
    const struct trace_constant *constant = probes_part(value->constants);
    uint64_t words[2];
    uint32_t left;
    if (!place_read(taking, &value->first, &words[0]) ||
        (value->size > 8 && !place_read(taking, &value->second, &words[1])))
        return;
    if (value->bit_count)
        words[0] = bits_extend(words[0] >> value->bit_offset, value->bit_count,
                               value->kind == TRACE_VALUE_SIGNED);
    taking_put(taking, value->kind, words, value->size);
    for (left = value->constants.count; left > 0; left--, constant++)
        if (bits_extend(constant->value ^ words[0], 8U * value->size, false) == 0) {
            taking_put(taking, TRACE_VALUE_ENUM, probes_part(constant->name), constant->name.count);
            return;
        }
}

/* The lowest bit tells a long string, with capacity, length and address, from a short one. */
INTERNAL bool libcxx_string_open(struct taking *taking, uint64_t *address, uint64_t *length)
{
    uint64_t words[3];
    if (!taking_follow(taking, *address, 0, words, sizeof words))
        return false;
    *length = words[0] & 1 ? words[1] : (words[0] & 0xFF) >> 1;
    *address = words[0] & 1 ? words[2] : *address + 1;
    return true;
}

/* One byte beyond the limit is read, to tell whether there is more. */
INTERNAL void take_string(struct taking *taking, const struct trace_probe_value *value)
{
    bool is_terminated = value->text_form == TRACE_TEXT_TERMINATED;
    uint64_t address, length;
    enum peek outcome;
    if (!place_read(taking, &value->first, &address) ||
        !(value->text_form == TRACE_TEXT_LIBCXX ? libcxx_string_open(taking, &address, &length)
                                                : place_read(taking, &value->second, &length)))
        return;
    taking->size = length > TRACE_VALUE_TEXT_MAX ? TRACE_VALUE_TEXT_MAX + 1 : (size_t)length;
    outcome =
        peek(&taking->peeker, taking->bytes, (uintptr_t)address, &taking->size, is_terminated);
    taking->kind = outcome == PEEK_DONE && taking->size <= TRACE_VALUE_TEXT_MAX
                       ? TRACE_VALUE_TEXT
                       : TRACE_VALUE_CUT_TEXT;
    taking->size -= taking->size > TRACE_VALUE_TEXT_MAX;
    if (outcome == PEEK_BAD_ADDRESS && taking->size == 0)
        taking_put(taking, address || !is_terminated ? TRACE_VALUE_UNREADABLE : TRACE_VALUE_POINTER,
                   &address, sizeof address);
    else if (outcome == PEEK_FORBIDDEN)
        taking_put(taking, TRACE_VALUE_FORBIDDEN, NULL, 0);
}

/* `registers` is NULL for an event that had to wait. */
INTERNAL void values_take(struct taken_values *taken, const struct trace_probe *probe,
                          const uint64_t *registers, uintptr_t bias)
{
    const struct trace_probe_value *value = probes_part(probe->values);
    struct taking taking;
    uint32_t left;
    taking.registers = registers;
    taking.bias = bias;
    taking.peeker.has_chosen = false;
    taking.peeker.pid = 0;
    for (left = probe->values.count; left > 0; left--, value++) {
        uint32_t *length = &taken->words[taken->used];
        char *text = (char *)(length + 1);
        bytes_copy(text + 1, probes_part(value->name), value->name.count + 1);
        taking.bytes = text + 2 + value->name.count;
        if (value->kind >= TRACE_VALUE_REMOVED)
            taking_put(&taking, value->kind, NULL, 0);
        else if (!registers)
            taking_put(&taking, TRACE_VALUE_UNKNOWN, NULL, 0);
        else if (value->kind == TRACE_VALUE_TEXT)
            take_string(&taking, value);
        else
            take_number(&taking, value);
        text[0] = (char)taking.kind;
        *length = 2 + value->name.count + (uint32_t)taking.size;
        bytes_copy(text + *length, "\0\0", -*length % 4); /* what lay behind it may be a secret */
        taken->used += 1 + (*length + 3) / 4;
    }
}

#endif
