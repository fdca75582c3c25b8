/* What the program calls in place of malloc and its kin, new and delete. One allocator may call
 * another, and only the outermost call is counted. The walk of the stack shows which that is, so no
 * state has to be put right when `new` throws. */
#ifndef CALLSIGHT_FEATURES_MEMORY_ALLOCATORS_H
#define CALLSIGHT_FEATURES_MEMORY_ALLOCATORS_H

#include "../../os/imports.h"
#include "paths.h"

#ifdef MACHINE_HAS_IMPORTS

/* What a function's arguments a, b and c are. */
enum allocator_shape {
    SHAPE_SIZE,          /* a bytes */
    SHAPE_ARRAY,         /* a times b bytes */
    SHAPE_ALIGNED,       /* b bytes */
    SHAPE_RESULT_STORED, /* c bytes, whose address goes to *a */
    SHAPE_RESIZE,        /* block a becomes b bytes */
    SHAPE_RESIZE_ARRAY,  /* block a becomes b times c bytes */
    SHAPE_FREE           /* block a */
};

/* clang-format off */
#define EACH_FORM_OF_NEW(ROW, name)                                                                \
    ROW(name##m, SIZE) ROW(name##mRKSt9nothrow_t, SIZE) ROW(name##mSt11align_val_t, SIZE)          \
    ROW(name##mSt11align_val_tRKSt9nothrow_t, SIZE)
#define EACH_FORM_OF_DELETE(ROW, name)                                                             \
    ROW(name##Pv, FREE) ROW(name##Pvm, FREE) ROW(name##PvRKSt9nothrow_t, FREE)                     \
    ROW(name##PvSt11align_val_t, FREE) ROW(name##PvmSt11align_val_t, FREE)                         \
    ROW(name##PvSt11align_val_tRKSt9nothrow_t, FREE)
#define EACH_ALLOCATOR(ROW)                                                                        \
    ROW(malloc, SIZE) ROW(valloc, SIZE) ROW(pvalloc, SIZE) ROW(calloc, ARRAY)                      \
    ROW(memalign, ALIGNED) ROW(aligned_alloc, ALIGNED) ROW(posix_memalign, RESULT_STORED)          \
    ROW(realloc, RESIZE) ROW(reallocarray, RESIZE_ARRAY)                                           \
    ROW(free, FREE) ROW(free_sized, FREE) ROW(free_aligned_sized, FREE)                            \
    ROW(mallocx, SIZE) ROW(rallocx, RESIZE) ROW(dallocx, FREE) ROW(sdallocx, FREE)                 \
    EACH_FORM_OF_NEW(ROW, _Znw) EACH_FORM_OF_NEW(ROW, _Zna)                                        \
    EACH_FORM_OF_DELETE(ROW, _Zdl) EACH_FORM_OF_DELETE(ROW, _Zda)
/* clang-format on */

#define ALLOCATOR_INDEX(name, shape) ALLOCATOR_##name,
enum {
    EACH_ALLOCATOR(ALLOCATOR_INDEX) ALLOCATOR_COUNT,
    IMPORT_OF_DLCLOSE = ALLOCATOR_COUNT
};

#define ALLOCATOR_SHAPE(name, shape) SHAPE_##shape,
static const uint8_t allocator_shapes[ALLOCATOR_COUNT] = {EACH_ALLOCATOR(ALLOCATOR_SHAPE)};
static struct import allocator_imports[ALLOCATOR_COUNT + 1];

typedef uintptr_t allocator_function(uintptr_t a, uintptr_t b, uintptr_t c);

HOT size_t allocator_size(enum allocator_shape shape, uintptr_t a, uintptr_t b, uintptr_t c)
{
    size_t size;
    switch (shape) {
    case SHAPE_SIZE:
        return a;
    case SHAPE_ARRAY:
        return a * b;
    case SHAPE_RESULT_STORED:
        return c;
    case SHAPE_RESIZE_ARRAY:
        return __builtin_mul_overflow(b, c, &size) ? SIZE_MAX : size;
    default:
        return b;
    }
}

/* An allocator without an unwind table hides this wrapper from the calls that it makes. */
INTERNAL bool allocation_was_counted(const struct allocation *allocation)
{
    struct block known = pool_find(allocation->pool, allocation->block.address, BLOCK_LOOK);
    return known.address && known.size == allocation->block.size;
}

/* It calls the real function from its own frame: see waits/wrappers.h. */
OUT_OF_LINE uintptr_t allocator_watch(uintptr_t a, uintptr_t b, uintptr_t c, size_t index)
{
    allocator_function *real = (allocator_function *)allocator_imports[index].real;
    enum allocator_shape shape = (enum allocator_shape)allocator_shapes[index];
    struct block old = {0, 0, NULL};
    struct allocation allocation;
    struct pool *pool = NULL;
    uintptr_t result;
    if (is_own_call(this_thread))
        return real(a, b, c);
    if (shape >= SHAPE_RESIZE) {
        pool = pool_named(heap_if_open(), NULL);
        old = pool_find(pool, a, shape == SHAPE_FREE ? BLOCK_FREE : BLOCK_SET_ASIDE);
    }
    if (shape == SHAPE_FREE)
        return real(a, b, c);
    result = real(a, b, c);
    allocation.block.size = allocator_size(shape, a, b, c);
    allocation.block.address = shape != SHAPE_RESULT_STORED ? result
                               : (int)result == 0           ? *(const uintptr_t *)a
                                                            : 0;
    if (old.address)
        pool_settle(pool, &old, result || !allocation.block.size);
    REGISTERS_OF_CALLER(allocation.from);
    allocation.pool_name = NULL;
    allocation.flags = 0;
    if (allocation.block.address && allocation_place(&allocation) &&
        !(IMAGE->heap->has_blind_frames && allocation_was_counted(&allocation)))
        pool_add(allocation.pool, &allocation.block);
    return result;
}

#define DEFINE_ALLOCATOR(name, shape)                                                              \
    INTERNAL uintptr_t watched_##name(uintptr_t a, uintptr_t b, uintptr_t c)                       \
    {                                                                                              \
        return allocator_watch(a, b, c, ALLOCATOR_##name);                                         \
    }
EACH_ALLOCATOR(DEFINE_ALLOCATOR)

/* Other code may come to lie where the library was, so each return address is looked at again. */
INTERNAL int watched_dlclose(void *library)
{
    int result = ((int (*)(void *))allocator_imports[IMPORT_OF_DLCLOSE].real)(library);
    struct heap *heap = heap_if_open();
    if (heap)
        __sync_fetch_and_add(&heap->unloads, 1);
    return result;
}

INTERNAL void allocators_name_imports(void)
{
#define ALLOCATOR_IMPORT(function, shape)                                                          \
    allocator_imports[ALLOCATOR_##function].name = #function;                                      \
    allocator_imports[ALLOCATOR_##function].wrapper = (void (*)(void))watched_##function;
    EACH_ALLOCATOR(ALLOCATOR_IMPORT)
    allocator_imports[IMPORT_OF_DLCLOSE].name = "dlclose";
    allocator_imports[IMPORT_OF_DLCLOSE].wrapper = (void (*)(void))watched_dlclose;
    PROCESS->allocation_wrapper = (uintptr_t)allocator_watch;
}

#endif

#endif
