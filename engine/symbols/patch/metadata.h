/* What a binary says about its code outside the code: unwind tables, exception tables, pointers in
 * data, and the language of each unit. Private to engine/symbols/patch. */
#ifndef ENGINE_SYMBOLS_PATCH_METADATA_H
#define ENGINE_SYMBOLS_PATCH_METADATA_H

#include "engine/symbols/elf_file.h"

typedef struct Metadata Metadata;

typedef ARRAY(uint64_t) Addresses;

Metadata *metadata_open(const ElfFile *file);
void metadata_close(Metadata *metadata);

typedef enum {
    STACK_UNKNOWN,   /* no unwind table covers the address */
    STACK_AS_CALLED, /* the return address is on top */
    STACK_IN_USE,
} StackState;

StackState metadata_stack_at(Metadata *metadata, uint64_t address);

/* Adds the places where exceptions arrive, and the functions whose tables could not be read. */
void metadata_landing_pads(const Metadata *metadata, Addresses *pads, Addresses *unreadable);
/* Adds the values between `start` and `end` that the binary's data holds as pointers. */
void metadata_pointers(const Metadata *metadata, uint64_t start, uint64_t end, Addresses *pointers);
/* Adds the table slots of the functions that it imports by version, as from the C library. */
void metadata_versioned_imports(const Metadata *metadata, Addresses *slots);
/* Adds the start and the end of each stretch that was assembled from an assembly file. */
void metadata_assembly_ranges(const Metadata *metadata, Addresses *bounds);

#endif
