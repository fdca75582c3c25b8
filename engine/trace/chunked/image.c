#include "engine/trace/chunked/image.h"

#include "engine/base/hash.h"

/* Sets `index` to that of the item with this id, and adds the last argument if there is none. */
#define FIND_OR_ADD(index, table, id, ...)                                                         \
    do {                                                                                           \
        (index) = id_map_get(&(table)->by_id, id);                                                 \
        if ((index) == NO_ID) {                                                                    \
            (index) = (uint32_t)(table)->all.count;                                                \
            id_map_put(&(table)->by_id, id, index);                                                \
            ARRAY_PUSH(&(table)->all, __VA_ARGS__);                                                \
        }                                                                                          \
    } while (0)

ChunkedReader *chunked_create(void)
{
    return NEW(ChunkedReader);
}

static void image_free(Image *image)
{
    ARRAY_EACH(thread, &image->threads.all) {
        ARRAY_FREE(&(*thread)->events);
        ARRAY_FREE(&(*thread)->others);
        free((*thread)->holds);
        free(*thread);
    }
    ARRAY_EACH(module, &image->modules.all)
        free(module->path);
    ARRAY_EACH(counts, &image->counts.all)
        free(counts->values);
    FREE_TABLE(&image->counts);
    FREE_TABLE(&image->counted);
    FREE_TABLE(&image->lock_names);
    ARRAY_FREE(&image->addresses);
    FREE_TABLE(&image->threads);
    FREE_TABLE(&image->sites);
    FREE_TABLE(&image->modules);
    FREE_TABLE(&image->series);
    FREE_TABLE(&image->snapshots);
    ARRAY_FREE(&image->short_events);
    free(image);
}

void chunked_free(ChunkedReader *chunked)
{
    heap_free_all(chunked);
    ARRAY_EACH(image, &chunked->images.all)
        image_free(*image);
    FREE_TABLE(&chunked->images);
    FREE_TABLE(&chunked->memories);
    free(chunked);
}

static Image *new_image(TraceReader *reader, uint64_t id, const TraceFile *file)
{
    Image *image = NEW(Image);
    image->id = id;
    reader_add_process(reader, &image->base, file);
    ARRAY_PUSH(&image->short_events, (ShortEvent){.kind = EVENT_EXIT});
    return image;
}

Image *image_of(TraceReader *reader, uint64_t id, TraceFile *file)
{
    uint32_t index;
    FIND_OR_ADD(index, &reader->chunked->images, id, new_image(reader, id, file));
    return reader->chunked->images.all.items[index];
}

static ImageThread *new_thread(uint32_t id)
{
    ImageThread *thread = NEW(ImageThread);
    *thread = (ImageThread){.fact = {.id = id, .tid = id}, .name = "", .thread = NO_ID};
    return thread;
}

ImageThread *image_thread(Image *image, uint32_t id)
{
    uint32_t index;
    FIND_OR_ADD(index, &image->threads, id, new_thread(id));
    return image->threads.all.items[index];
}

ImageSite *image_site(Image *image, uint32_t id)
{
    uint32_t index;
    FIND_OR_ADD(index, &image->sites, id, (ImageSite){.site = NO_ID});
    return &image->sites.all.items[index];
}

ImageModule *image_module(Image *image, uint32_t id)
{
    uint32_t index;
    FIND_OR_ADD(index, &image->modules, id, (ImageModule){.module = NO_ID});
    return &image->modules.all.items[index];
}

ImageSeries *image_series(Image *image, uint32_t id)
{
    uint32_t index;
    FIND_OR_ADD(index, &image->series, id, (ImageSeries){.name = ""});
    return &image->series.all.items[index];
}

ImageSnapshot *image_snapshot(Image *image, uint32_t number)
{
    uint32_t index;
    FIND_OR_ADD(index, &image->snapshots, number,
                (ImageSnapshot){.fact = {.number = number}, .index = NO_ID});
    return &image->snapshots.all.items[index];
}

struct trace_counted *image_counted(Image *image, uint32_t index)
{
    uint32_t at;
    FIND_OR_ADD(at, &image->counted, index, (struct trace_counted){0});
    return &image->counted.all.items[at];
}

const struct trace_counted *image_find_counted(const Image *image, uint32_t index)
{
    uint32_t at = id_map_get(&image->counted.by_id, index);
    return at == NO_ID ? NULL : &image->counted.all.items[at];
}

ImageCounts *image_counts(Image *image, uint32_t id)
{
    uint32_t index;
    FIND_OR_ADD(index, &image->counts, id, (ImageCounts){0});
    return &image->counts.all.items[index];
}

ChunkMemory *chunk_memory(ChunkedReader *chunked, const TraceFile *file, uint64_t offset)
{
    uint64_t key = hash_number(hash_number((uint64_t)file->id + 1) ^ offset);
    uint32_t index;
    FIND_OR_ADD(index, &chunked->memories, key, (ChunkMemory){0});
    return &chunked->memories.all.items[index];
}

bool image_snapshot_is_chosen(const TraceReader *reader, const Image *image, uint32_t number)
{
    uint32_t index = id_map_get(&image->snapshots.by_id, number);
    uint32_t shown = index == NO_ID ? NO_ID : image->snapshots.all.items[index].index;
    return !reader->snapshot ||
           (shown != NO_ID && reader->info.snapshots.items[shown].number == reader->snapshot);
}

ImageThread *image_find_thread(const Image *image, uint32_t id)
{
    uint32_t index = id_map_get(&image->threads.by_id, id);
    return index == NO_ID ? NULL : image->threads.all.items[index];
}

ImageSeries *image_find_series(const Image *image, uint32_t id)
{
    uint32_t index = id_map_get(&image->series.by_id, id);
    return index == NO_ID ? NULL : &image->series.all.items[index];
}

ModuleId image_resolve_module(TraceReader *reader, Image *image, uint32_t id)
{
    uint32_t index = id_map_get(&image->modules.by_id, id);
    if (index == NO_ID)
        return NO_ID;
    ImageModule *module = &image->modules.all.items[index];
    if (!module->is_resolved) {
        const struct trace_module *fact = &module->fact;
        ModuleIdentity identity = {.path = *module->path ? module->path : NULL,
                                   .build_id = fact->build_id,
                                   .build_id_size =
                                       MIN((size_t)fact->build_id_size, sizeof fact->build_id),
                                   .is_main_program = fact->flags & TRACE_MODULE_PROGRAM};
        module->module = reader_add_module(reader, &identity);
        module->is_resolved = true;
    }
    return module->module;
}

SiteId image_resolve_site(TraceReader *reader, Image *image, uint32_t id)
{
    uint32_t index = id_map_get(&image->sites.by_id, id);
    if (index == NO_ID)
        return NO_ID;
    ImageSite *site = &image->sites.all.items[index];
    if (site->site == NO_ID) {
        const struct trace_site *fact = &site->fact;
        ModuleId module = image_resolve_module(reader, image, fact->module);
        ModuleId call_module = image_resolve_module(reader, image, fact->call_module);
        if (site->library_name)
            site->site =
                catalog_wait_site(reader->catalog, site->library_name,
                                  &(SampledCode){module, 0, call_module, fact->call_address});
        else
            site->site =
                (fact->flags & TRACE_SITE_INLINED ? catalog_inlined_site : catalog_code_site)(
                    reader->catalog, module, fact->address, call_module, fact->call_address);
    }
    return site->site;
}

SiteId image_require_site(TraceReader *reader, Image *image, uint32_t id, TraceFile *file)
{
    SiteId site = image_resolve_site(reader, image, id);
    if (site != NO_ID)
        return site;
    file_problem(file, "has calls of functions that the trace does not name, shown as [unknown]");
    return catalog_named_site(reader->catalog,
                              &(Function){.name = "[unknown]", .kind = FUNCTION_SYNTHETIC});
}
