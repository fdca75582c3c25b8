#include "engine/trace/decode/records.h"

enum {
    BYTES_PER_READ = 4 * MAX_RECORD_SIZE,
    MAX_NUMBER_SIZE = 10
};

typedef struct {
    const uint8_t *at, *end;
} Bytes;

static uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

void record_add(Text *file, unsigned kind, const uint64_t *numbers, size_t count, const char *text)
{
    uint8_t head[2 * MAX_NUMBER_SIZE], body[MAX_RECORD_NUMBERS * MAX_NUMBER_SIZE];
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size = (size_t)(put_number(body + size, numbers[i]) - body);
    size_t length = strnlen(text, MAX_RECORD_SIZE - size);
    text_add_bytes(file, head, (size_t)(put_number(put_number(head, kind), size + length) - head));
    text_add_bytes(file, body, size);
    text_add_bytes(file, text, length);
}

static bool take_number(Bytes *bytes, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; bytes->at < bytes->end && shift < 64; shift += 7) {
        *number |= (uint64_t)(*bytes->at & 0x7f) << shift;
        if (*bytes->at++ < 0x80)
            return true;
    }
    return false;
}

static bool take_record(const RecordKind *kind, Bytes bytes, void *context)
{
    Record record;
    for (size_t i = 0; i < kind->numbers; i++)
        if (!take_number(&bytes, &record.numbers[i]))
            return false;
    record.text = (const char *)bytes.at;
    record.text_length = (size_t)(bytes.end - bytes.at);
    return !kind->take || kind->take(context, &record);
}

bool records_read(InputFolder *folder, TraceFile *file, const RecordKind *kinds, size_t kind_count,
                  void *context)
{
    uint64_t first = file->position;
    for (uint64_t loaded_at = 0; !file->problem && loaded_at != file->position;) {
        size_t size = BYTES_PER_READ;
        loaded_at = file->position;
        const uint8_t *start = input_load(folder, file, loaded_at, &size);
        Bytes bytes = {start, start + size};
        uint64_t kind, length;
        while (take_number(&bytes, &kind) && take_number(&bytes, &length) &&
               (length > MAX_RECORD_SIZE || length <= (size_t)(bytes.end - bytes.at))) {
            if (length > MAX_RECORD_SIZE ||
                (kind < kind_count &&
                 !take_record(&kinds[kind], (Bytes){bytes.at, bytes.at + length}, context))) {
                file_problem(file, "is damaged, so the rest of it is left out");
                break;
            }
            bytes.at += length;
            file->position = loaded_at + (size_t)(bytes.at - start);
        }
    }
    return file->position > first;
}
