// The data that engine/export/page_report.c and cli/web/routes.c write. Times are nanoseconds.
// Only the type checker reads this file.

/**
 * @typedef {object} FunctionRow
 * @property {number} id
 * @property {string} key Stays the same after an edit and in another run, as the id does not.
 * @property {string} name
 * @property {string} [shortName]
 * @property {string} location
 * @property {boolean} [isZone]
 * @property {boolean} [isFilteredOut] It is here only because a path or a call site names it.
 * @property {boolean} [mostlyHooks]
 * @property {string} [estimate] How its times were estimated, unless they are exact.
 * @property {boolean} [isTotalEstimated] It may be so where the other times are exact.
 * @property {number} self In the report's measure, as are `total` and the paths.
 * @property {number} total
 * @property {number} [wall] Self amounts of the other measures are under their names.
 * @property {number} [wallTotal]
 * @property {number} [calls]
 * @property {boolean} [hasMoreCalls] Then `calls` is a lower bound.
 * @property {number} [unfinished]
 * @property {number} [p50]
 * @property {number} [p99]
 * @property {number} [max]
 * @property {number} [cpu]
 * @property {number} [blocked]
 * @property {number} [preempted]
 * @property {number} [samples]
 * @property {number} [perUnit]
 * @property {number[]} [counters] Each counter's mean a call.
 */

/**
 * Paths come depth first. The id of no function is -1.
 * @typedef {[depth: number, id: number, total: number, self: number, calls: number]} PathRow
 * @typedef {[caller: number, callee: number, line: string, calls: number, total: number]} SiteRow
 */

/**
 * @typedef {object} ProfileReport
 * @property {string} program
 * @property {string} command
 * @property {string} ending
 * @property {string} mode
 * @property {string[]} filters Each in a few words.
 * @property {string} [whyEmpty] If they leave nothing.
 * @property {boolean} overheadSubtracted
 * @property {number} span
 * @property {number} traced
 * @property {{title: string, isTime: boolean, total: number}} measure
 * @property {string} [legend] What marks an estimate.
 * @property {number} threads
 * @property {number} [calls]
 * @property {number} [samples]
 * @property {string[]} counterNames
 * @property {string[]} notices
 * @property {[id: number, words: string][]} findings The words follow the function's name, if any.
 * @property {FunctionRow[]} functions
 * @property {PathRow[]} [paths]
 * @property {number} [pathsOmitted]
 * @property {SiteRow[]} [sites]
 * @property {string} [whyNoPaths]
 */

/**
 * @typedef {object} ServerUpdate
 * @property {number} version
 * @property {boolean} isLive
 * @property {string} status
 * @property {ProfileReport} [report] Absent if the page already has this version.
 */
