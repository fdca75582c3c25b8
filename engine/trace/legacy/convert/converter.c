#include "engine/trace/legacy/convert/converter.h"

#include "engine/trace/decode/bytes.h"

/* Above any address that a program can have. */
#define FOREIGN_BASE UINT64_C(0x7000000000000000)

uint64_t converter_address(Converter *converter, SiteId site_id)
{
    const Site *site = catalog_site(converter->catalog, site_id);
    if (site->module != NO_ID && site->module == converter->program)
        return site->address;
    if (id_map_get(&converter->foreign_seen, site->function) == NO_ID) {
        id_map_put(&converter->foreign_seen, site->function, site_id);
        ARRAY_PUSH(&converter->foreign, site->function);
    }
    return FOREIGN_BASE + (uint64_t)site->function * 16;
}

LegacyHeader converter_header(const Converter *converter, const char *magic, uint32_t header_size,
                              uint32_t record_size)
{
    LegacyHeader header = {.opening = {.version = 2,
                                       .record_size = record_size,
                                       .header_size = header_size,
                                       .flags = HOST_IS_BIG_ENDIAN ? TRACE_FILE_BIG_ENDIAN : 0},
                           .t0_ns = converter->info.origin_ns,
                           .hook_ns = (uint64_t)(MIN(converter->info.hook_ns, 1e9) + 0.5)};
    memcpy(header.opening.magic, magic, sizeof header.opening.magic);
    return header;
}

void converter_create_file(Converter *converter, const char *format, ...)
{
    trace_output_close(&converter->output);
    converter->open_thread = NO_ID;
    if (converter->failure.kind != ERROR_NONE)
        return;
    Text name = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&name, format, arguments);
    va_end(arguments);
    trace_output_create(&converter->output, converter->claim.staging, name.data,
                        &converter->failure);
    converter->result->files++;
    text_free(&name);
}

void converter_append(Converter *converter, const void *bytes, size_t size)
{
    if (converter->failure.kind == ERROR_NONE)
        trace_output_append(&converter->output, bytes, size, &converter->failure);
    converter->result->bytes += size;
}

bool converter_knows_thread(Converter *converter, ThreadId thread)
{
    return thread < converter->info.threads.count ||
           error_set(&converter->failure, ERROR_BAD_INPUT,
                     "the trace grew while it was being converted");
}
