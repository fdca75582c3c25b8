/* The source lines of calls and of sampled instructions, and the code that was inlined there.
 * Each is looked up when it is first asked for, by the thread that adds to the catalog. */
#ifndef ENGINE_TRACE_CALL_LINES_H
#define ENGINE_TRACE_CALL_LINES_H

#include "engine/trace/catalog.h"

SourceLine catalog_call_line(Catalog *catalog, SiteId site);
/* The line in the body of `caller` that led to the call, through whatever was inlined there. False
 * if the call is not in that body: then it is the line in the function that does hold it. */
bool catalog_line_in_caller(Catalog *catalog, SiteId site, FunctionId caller, SourceLine *line);
/* The function of the program that holds the call, or NO_ID. */
FunctionId catalog_calling_function(Catalog *catalog, SiteId site);
/* The functions that were inlined around the instruction before `address`, outermost first. The
 * caller frees the list, and not its strings. */
typedef ARRAY(const char *) NameList;
NameList catalog_inlined_names(Catalog *catalog, ModuleId module, uint64_t address);
/* The line of the instruction before `address`. `inlined` is the function that was inlined there,
 * or "". False if it has none. */
bool catalog_line_before(Catalog *catalog, ModuleId module, uint64_t address, SourceLine *line,
                         const char **inlined);
/* Replaces `line`, if that instruction is in inlined code, with the line that led there in the body
 * of the function that holds it. */
void catalog_leave_inlined_code(Catalog *catalog, ModuleId module, uint64_t address,
                                SourceLine *line);

#endif
