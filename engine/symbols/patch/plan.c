/* The steps of planning: decode, find where control arrives, find the exits, choose what to move,
 * and write the stubs. A function drops out at the first step that cannot vouch for it. */
#include "engine/symbols/patch/plan.h"

#include "engine/symbols/patch/flow.h"
#include "engine/symbols/patch/stubs.h"

#define REBUILD "a copy from `callsight build` would give exact counts"

/* Run-time systems that look at code addresses, or that must be the first to load. */
static const struct {
    const char *symbol, *problem;
} foreign_runtimes[] = {
    {"__morestack", "has split stacks"},
    {"__asan_init", "is built with AddressSanitizer"},
    {"__tsan_init", "is built with ThreadSanitizer"},
    {"__msan_init", "is built with MemorySanitizer"},
};

static bool refuse(Error *error, const char *problem, const char *remedy)
{
    error_set(error, ERROR_UNSUPPORTED, "%s", problem);
    return error_hint(error, "%s", remedy);
}

static bool has_section(const ElfFile *file, const char *prefix)
{
    size_t names = 0;
    elf_getshdrstrndx(file->elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file->elf, names, header.sh_name) : NULL;
        if (name && string_starts_with(name, prefix))
            return true;
    }
    return false;
}

bool patch_check_loadable(Binary *binary, Error *error)
{
    const ElfFile *file = binary_elf_file(binary);
    if (has_section(file, ".go.buildinfo") || has_section(file, ".gopclntab"))
        return refuse(error, "is a Go program", "only C and C++ programs get exact counts");
    if (file->header.e_machine != EM_X86_64 || file->header.e_ident[EI_CLASS] != ELFCLASS64 ||
        file->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return refuse(error, "is not for x86-64", REBUILD);
    if (binary_is_program(binary) && !binary_loader(binary))
        return refuse(error, "is statically linked", "link it dynamically, or " REBUILD);
    if (binary_is_program(binary) && !*binary_loader(binary))
        return refuse(error, "is a debug file, without code", "name the program itself");
    if (binary_is_program(binary) && !strstr(binary_loader(binary), "ld-linux"))
        return refuse(error, "does not use the GNU C library", REBUILD);
    for (size_t i = 0; i < COUNT_OF(foreign_runtimes); i++)
        if (binary_mentions_symbol(binary, foreign_runtimes[i].symbol))
            return refuse(error, foreign_runtimes[i].problem, REBUILD);
    return true;
}

bool patch_check_binary(Binary *binary, Error *error)
{
    if (!patch_check_loadable(binary, error))
        return false;
    if (!binary_has_symbol_table(binary))
        return refuse(error, "is stripped",
                      "an unstripped build, or --exe with its debug file, would give exact counts");
    if (binary_has_text_relocations(binary))
        return refuse(error, "has code that the loader rewrites", "compile it with -fPIC");
    return true;
}

static void leave_out_start_up(Code *code)
{
    static const char *const names[] = {"_start",
                                        "_init",
                                        "_fini",
                                        "frame_dummy",
                                        "register_tm_clones",
                                        "deregister_tm_clones",
                                        "__do_global_dtors_aux",
                                        "_dl_relocate_static_pie",
                                        "__libc_csu_init",
                                        "__libc_csu_fini"};
    ARRAY_EACH(piece, &code->pieces)
        for (size_t i = 0; piece->symbol && i < COUNT_OF(names); i++)
            if (string_equal(piece->symbol, names[i]))
                code_judge(code, piece, PLAN_START_UP);
}

static void leave_out_unwanted(Code *code, Binary *binary, const bool *is_wanted)
{
    for (size_t i = 0, count = binary_function_count(binary); i < count; i++) {
        const Piece *piece = code_piece_at(code, binary_function_at(binary, i).address);
        if (!is_wanted[i] && piece && piece_is_function(piece))
            code_judge(code, piece, PLAN_NOT_SELECTED);
    }
}

bool patch_plan_make(Binary *binary, const bool *is_wanted, Text *plan, Error *error)
{
    const ElfFile *file = binary_elf_file(binary);
    Code code;
    bool ok = code_decode(&code, file, binary, error);
    if (ok) {
        Metadata *metadata = metadata_open(file);
        leave_out_start_up(&code);
        flow_find_arrivals(&code, metadata);
        flow_find_exits(&code, metadata);
        metadata_close(metadata);
        if (is_wanted)
            leave_out_unwanted(&code, binary, is_wanted);
        Windows windows;
        windows_place(&windows, &code);
        stubs_write_plan(&code, &windows, plan);
        windows_free(&windows);
    }
    code_free(&code);
    return ok;
}

const char *patch_verdict_reason(enum plan_verdict verdict)
{
    static const char *const reasons[PLAN_VERDICTS] = {
        [PLAN_TIMED] = "is timed",
        [PLAN_EXIT_TOO_SHORT] = "has no room for a jump at one of its exits",
        [PLAN_EXIT_UNCLEAR] = "has a jump that may or may not leave it",
        [PLAN_NOT_SELECTED] = "is not selected by the config",
        [PLAN_TOO_SHORT] = "has no room for a jump at its entry",
        [PLAN_BRANCH_TO_ENTRY] = "branches to its own first instruction",
        [PLAN_UNKNOWN_JUMPS] = "jumps to places that cannot be found",
        [PLAN_NO_UNWIND_TABLE] = "has no unwind table",
        [PLAN_HAND_WRITTEN] = "is hand-written",
        [PLAN_START_UP] = "starts the program",
    };
    return reasons[verdict];
}
