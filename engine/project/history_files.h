/* The small JSON files of the history, each an object with a "version". Private to the history. */
#ifndef ENGINE_PROJECT_HISTORY_FILES_H
#define ENGINE_PROJECT_HISTORY_FILES_H

#include "engine/base/files.h"
#include "engine/base/json_writer.h"

#include <cjson/cJSON.h>

/* PROJECT/.callsight/NAME. The caller frees it. */
char *history_path(const char *project, const char *name);
/* PROJECT/.callsight/runs/NUMBER/NAME, or that run's folder for "". */
char *history_run_path(const char *project, uint32_t number, const char *name);

/* Creates the folder of PROJECT/.callsight/NAME, and opens the file's object. */
bool history_file_begin(OutputFile *file, JsonWriter *json, const char *project, const char *name,
                        Error *error);
bool history_file_commit(OutputFile *file, JsonWriter *json, Error *error);

/* The caller deletes the result. */
cJSON *history_file_read(const char *path, Error *error);
/* 0 and "" for a member that is missing or of another type. */
uint64_t history_number_in(const cJSON *object, const char *name);
const char *history_string_in(const cJSON *object, const char *name);
StringList history_strings_in(const cJSON *object, const char *name);
bool history_flag_in(const cJSON *object, const char *name);

/* history_traces.c */
#define HISTORY_TRACE_FOLDER "trace"
bool history_keep_trace(const char *project, uint32_t number, const char *folder, Error *error);
/* Removes the oldest traces beyond the budget, but for those that are pinned and the newest two. */
void history_trim_traces(const char *project);

#endif
