/* For the tests of names and lines: programs compiled for real, looked up as a trace would. */
#ifndef TESTS_UNIT_SYMBOLS_SUPPORT_H
#define TESTS_UNIT_SYMBOLS_SUPPORT_H

#include "engine/trace/catalog.h"
#include "tests/support/support.h"

/* Writes a.c: `helper` opens on line 3 of h.h, `first` on line 4 and `main` on line 9. */
void write_sample_sources(void);
/* From nm, so that the truth does not come from the code under test. */
uint64_t address_of(const char *binary, const char *symbol);
/* Adds the module under `path`, with the build id that readelf finds in `built`. */
bool add_module_as(Catalog *catalog, const char *built, const char *path, bool is_main_program,
                   ModuleId *module, Error *error);
ModuleId add_program(Catalog *catalog, const char *path);
/* "name location" */
const char *label_at(Catalog *catalog, ModuleId module, uint64_t address);
/* The same for an address of the program `path`, in a catalog of its own. */
const char *label_in(const char *path, uint64_t address, const SymbolOptions *options);
void assert_label(const char *label, const char *expected);

#endif
