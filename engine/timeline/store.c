/* The timeline's temporary file. It is read with pread, since mapped pages would count as ours. */
#include "engine/timeline/store.h"

#include "engine/base/hash.h"
#include "engine/base/private_files.h"
#include "engine/trace/write/output.h"

#include <sys/resource.h>
#include <unistd.h>

/* A frame reads thousands of small nodes, most of which the frame before it read too. */
enum {
    RECENT_READS = 8192,
    LARGEST_RECENT_READ = 1024
};

struct RecentRead {
    uint64_t offset;
    size_t size;
    uint8_t bytes[LARGEST_RECENT_READ];
};

static bool open_file(Store *store)
{
    /* /tmp is often held in memory. */
    bool is_default = !string_equal(temporary_folder(), getenv("TMPDIR"));
    store->descriptor = is_default ? unnamed_file_create("/var/tmp", NULL) : -1;
    if (store->descriptor < 0)
        store->descriptor = unnamed_file_create(NULL, &store->failure);
    store->is_open = store->descriptor >= 0;
    if (store->is_open)
        store->recent = memory_alloc(RECENT_READS, sizeof *store->recent);
    return store->is_open;
}

static bool write_buffer(Store *store)
{
    struct rlimit limit; /* to write beyond it is a fatal signal */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        store->written + store->buffered > limit.rlim_cur)
        return error_set(&store->failure, ERROR_SYSTEM, "its file reached the limit on file size");
    return write_all(store->descriptor, store->buffer, store->buffered) ||
           error_from_errno(&store->failure, "cannot write its temporary file");
}

static void flush(Store *store)
{
    if (!store->failure.kind && (store->is_open || open_file(store)) && write_buffer(store))
        store->written += store->buffered;
    store->buffer_offset += store->buffered;
    store->buffered = 0;
}

uint64_t store_append(Store *store, const void *bytes, size_t size)
{
    if (!store->buffer)
        store->buffer = memory_alloc(STORE_BUFFER_SIZE, 1);
    if (store->buffered + size > STORE_BUFFER_SIZE)
        flush(store);
    memcpy(store->buffer + store->buffered, bytes, size);
    store->buffered += size;
    return store->buffer_offset + store->buffered - size;
}

bool store_read(const Store *store, uint64_t offset, void *bytes, size_t size)
{
    if (offset >= store->buffer_offset) {
        memcpy(bytes, store->buffer + (offset - store->buffer_offset), size);
        return true;
    }
    if (!store->is_open || offset + size > store->written)
        return false;
    RecentRead *recent = &store->recent[hash_number(offset) % RECENT_READS];
    if (recent->offset == offset && recent->size == size) {
        memcpy(bytes, recent->bytes, size);
        return true;
    }
    if (pread(store->descriptor, bytes, size, (off_t)offset) != (ssize_t)size)
        return false;
    if (size <= LARGEST_RECENT_READ) {
        recent->offset = offset;
        recent->size = size;
        memcpy(recent->bytes, bytes, size);
    }
    return true;
}

void store_free(Store *store)
{
    if (store->is_open)
        close(store->descriptor);
    free(store->buffer);
    free(store->recent);
    *store = (Store){0};
}
