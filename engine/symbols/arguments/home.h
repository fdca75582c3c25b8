/* Where the bytes of a parameter or a result are, at one moment. Private to this folder. */
#ifndef ENGINE_SYMBOLS_ARGUMENTS_HOME_H
#define ENGINE_SYMBOLS_ARGUMENTS_HOME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* General registers go by their DWARF numbers, and the vector ones follow. */
enum {
    FIRST_VECTOR = 32,
    REGISTER_COUNT = 64,
    WORD_BYTES = 8,
    MAX_PIECES = 16
};

typedef struct {
    bool is_x86;
    int stack_pointer, frame_pointer, first_dwarf_vector;
    uint64_t preserved; /* a bit for each register that a call leaves alone, in its first word */
} Machine;

/* NULL for any but 64-bit little-endian x86 and ARM. */
struct Binary;
const Machine *machine_of(const struct Binary *binary);

typedef enum {
    SPOT_UNKNOWN,
    SPOT_REMOVED,  /* the optimiser has not kept it */
    SPOT_CONSTANT, /* `number` */
    SPOT_LINKED,   /* `number`, a link address */
    SPOT_REGISTER, /* `reg` from `byte` on, plus `number` */
    SPOT_MEMORY    /* at `reg` plus `number` */
} SpotKind;

typedef struct {
    SpotKind kind;
    int reg;
    unsigned byte;
    int64_t number;
    unsigned size;     /* if it is not 0, only that many bytes are there, to be extended */
    bool extends_sign; /* and not by zeros */
    bool is_frame;     /* the memory is on the stack */
} Spot;

typedef struct {
    size_t start, size;
    Spot spot;
} HomePiece;

/* All zeros is an unknown one. */
typedef struct {
    HomePiece pieces[MAX_PIECES];
    size_t count;
    bool is_indirect; /* the pieces hold the object's address */
} Home;

/* A home of one piece. */
Home home_at(Spot spot);
void home_add(Home *home, size_t start, size_t size, Spot spot);
/* Where up to a word of it is. */
Spot home_spot(const Home *home, size_t offset, size_t size);

bool spots_are_equal(Spot a, Spot b);

static inline bool spot_is_known(Spot spot)
{
    return spot.kind > SPOT_REMOVED;
}

static inline bool machine_preserves(const Machine *machine, int reg)
{
    return machine->preserved >> reg & 1;
}

#endif
