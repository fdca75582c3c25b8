/* The plan that TRACE_ARGUMENTS names, which `callsight run` has made from the debug info. */
#ifndef CALLSIGHT_FEATURES_ARGUMENTS_PLAN_H
#define CALLSIGHT_FEATURES_ARGUMENTS_PLAN_H

#include "../../core/filter.h"
#include "../../core/settings.h"
#include "../../format/arguments.h"

#if defined(__LP64__) && (defined(__x86_64__) || defined(__AARCH64EL__))
#define MACHINE_HAS_ARGUMENTS 1
#else
#define MACHINE_HAS_ARGUMENTS 0
#endif

HOT const void *probes_part(struct trace_span span)
{
    return (const char *)PROCESS->probes + span.offset;
}

INTERNAL const struct trace_probes *probes_load(int fd)
{
    struct trace_probes *probes;
    struct stat status;
    if (fstat(fd, &status) != 0 || (size_t)status.st_size < sizeof *probes)
        return NULL;
    probes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (probes == MAP_FAILED)
        return NULL;
    if (probes->magic == TRACE_PROBES_MAGIC && probes->size == (uint64_t)status.st_size)
        return probes;
    munmap(probes, (size_t)status.st_size);
    return NULL;
}

/* Needs the lock. */
INTERNAL void probes_read(struct complaints *complaints)
{
    const char *path = setting("TRACE_ARGUMENTS"), *missing = setting("TRACE_ARGUMENTS_MISSING");
    int fd;
    if (missing)
        complaint_keep(complaints, missing);
    if (!path || !MACHINE_HAS_ARGUMENTS || PROCESS->probes)
        return;
    if ((fd = file_open_at(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY)) >= 0) {
        PROCESS->probes = probes_load(fd);
        file_close(fd);
    }
    if (!PROCESS->probes)
        complaint_add(complaints, "arguments are missing: a process could not read where they are, "
                                  "as happens under another user or in a container");
}

/* NULL unless the arguments of the function at this link address are wanted. */
INTERNAL const struct trace_probed_function *probed_function_at(const struct module *module,
                                                                uintptr_t address)
{
    const struct trace_probed_function *function;
    uint32_t left;
    if (!PROCESS->probes || !module)
        return NULL;
    function = probes_part(PROCESS->probes->functions);
    for (left = PROCESS->probes->functions.count; left > 0; left--, function++)
        if (function->address == address &&
            module_is_named(module, probes_part(function->module), function->module.count))
            return function;
    return NULL;
}

/* The probe for exactly this hook, or NULL. */
INTERNAL const struct trace_probe *probe_find(const struct trace_probed_function *function,
                                              enum trace_moment moment, uintptr_t hook)
{
    const struct trace_probe *probe = probes_part(function->probes);
    uint32_t left;
    for (left = function->probes.count; left > 0; left--, probe++)
        if (probe->hook == hook && probe->moment == moment)
            return probe;
    return NULL;
}

#endif
