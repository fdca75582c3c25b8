#include "engine/trace/chunked/records.h"

#include "engine/trace/decode/bytes.h"
#include "runtime/format.h"

static bool refuse(const Records *records)
{
    if (!records->file->is_cut_off)
        file_problem(records->file, "has damaged records, which were skipped");
    return false;
}

bool records_next(Records *records)
{
    struct trace_record header;
    size_t left = records->size - records->end;
    if (left == 0)
        return false;
    if (left < sizeof header)
        return refuse(records);
    memcpy(&header, records->bytes + records->end, sizeof header);
    if (records->file->is_swapped)
        swap_fields(&header, sizeof header, "4");
    if (header.size < sizeof header || header.size > left)
        return refuse(records);
    records->type = header.type;
    records->start = records->end;
    records->text = records->start + sizeof header;
    records->end += header.size;
    return true;
}

bool records_unpack(Records *records, void *fields, size_t size, const char *layout)
{
    if (records->end - records->start < size)
        return refuse(records);
    memcpy(fields, records->bytes + records->start, size);
    if (records->file->is_swapped)
        swap_fields(fields, size, layout);
    records->text = records->start + size;
    return true;
}

const char *records_string(Records *records)
{
    const char *string = records->bytes + records->text;
    const char *end = memchr(string, 0, records->end - records->text);
    if (!end)
        return "";
    records->text += (size_t)(end - string) + 1;
    return string;
}
