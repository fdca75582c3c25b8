/* The records of the samples and names files. Each is its kind, the size of the rest, some numbers,
 * and perhaps a text that fills the record. All numbers are unsigned LEB128, so there is no byte
 * order. A reader skips the kinds that it does not know. */
#ifndef ENGINE_TRACE_DECODE_RECORDS_H
#define ENGINE_TRACE_DECODE_RECORDS_H

#include "engine/trace/decode/input.h"

enum {
    MAX_RECORD_SIZE = 64 << 10,
    MAX_RECORD_NUMBERS = 8
};

/* A text that is too long is cut. */
void record_add(Text *file, unsigned kind, const uint64_t *numbers, size_t count, const char *text);
#define RECORD_ADD(file, kind, text, ...)                                                          \
    record_add(file, kind, (const uint64_t[]){__VA_ARGS__},                                        \
               COUNT_OF(((const uint64_t[]){__VA_ARGS__})), text)

typedef struct {
    uint64_t numbers[MAX_RECORD_NUMBERS];
    const char *text; /* with no NUL after it */
    size_t text_length;
} Record;

typedef struct {
    size_t numbers;
    bool (*take)(void *context, const Record *record); /* false if it is damaged */
} RecordKind;

/* Takes the whole records from the file's position on, and returns whether there were any. `kinds`
 * are by number. Damage ends the file, with a warning. */
bool records_read(InputFolder *folder, TraceFile *file, const RecordKind *kinds, size_t kind_count,
                  void *context);

#endif
