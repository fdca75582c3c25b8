/* What `callsight build` and the launchers under it tell each other. The build names its state
 * folder in the environment; each launcher adds a line there for every file it makes. */
#ifndef ENGINE_COMPILE_JOURNAL_H
#define ENGINE_COMPILE_JOURNAL_H

#include "engine/config/selection.h"

#define STATE_VARIABLE "CALLSIGHT_BUILD_STATE"
/* Sources under the first folder are copies of those under the second. */
#define COPY_VARIABLE "CALLSIGHT_BUILD_COPY"
#define ORIGIN_VARIABLE "CALLSIGHT_BUILD_ORIGIN"

/* In the state folder. */
#define STATE_COMPILERS "compilers"
#define STATE_JOURNAL "journal"
#define STATE_SELECTION "selection"

typedef enum {
    PRODUCT_OBJECT = 'o',
    PRODUCT_PROGRAM = 'p',
    PRODUCT_LIBRARY = 'l',
} ProductKind;

/* How much of the selection went into a product, and so when it must be made again. */
typedef enum {
    MADE_WITHOUT_HOOKS = 'n',  /* when something in its source is selected */
    MADE_WITH_ALL_HOOKS = 'a', /* when something in its source is not */
    MADE_FOR_UNHOOKING = 'u',  /* when nothing in its source is: the link does the rest */
    MADE_BY_THE_RULES = 'r',   /* at any change */
} Making;

typedef struct {
    ProductKind kind;
    Making making;
    char *path;   /* absolute */
    char *source; /* the real source of an object, else "" */
} Product;

typedef ARRAY(Product) ProductList;

/* One write, so that parallel launchers do not mix their lines. */
void journal_add(const char *state_folder, const Product *product);
/* Fills an empty list with the latest entry of each path. A missing journal is empty. */
void journal_read(const char *state_folder, ProductList *products);
bool journal_replace(const char *state_folder, const ProductList *products, Error *error);
/* It grows with every entry. */
uint64_t journal_size(const char *state_folder);
void product_list_free(ProductList *products);

/* Whether a changed selection would make it differently. */
bool product_is_stale(const Product *product, const Selection *selection);

#endif
