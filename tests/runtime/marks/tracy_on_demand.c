/* Calls the entry points as Tracy 0.14 declares them under TRACY_ON_DEMAND. */
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t id;
    int32_t active;
    uint64_t connection;
} Context;

uint64_t ___tracy_alloc_srcloc(uint32_t, const char *, size_t, const char *, size_t, uint32_t);
Context ___tracy_emit_zone_begin_alloc(uint64_t location, int32_t active);
void ___tracy_emit_zone_text(Context zone, const char *text, size_t size);
void ___tracy_emit_zone_name_fmt(Context zone, const char *form, ...);
void ___tracy_emit_zone_value(Context zone, uint64_t value);
void ___tracy_emit_zone_end(Context zone);

int main(void)
{
    Context zone =
        ___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc(1, "a.c", 3, "load", 4, 0), 1);
    ___tracy_emit_zone_text(zone, "birch, not this", 5);
    ___tracy_emit_zone_name_fmt(zone, "load %s %d", "forest", 2);
    ___tracy_emit_zone_value(zone, 42);
    ___tracy_emit_zone_end(zone);
    return 0;
}
