#include "engine/record/run/ending.h"

#include "engine/trace/probe.h"
#include "engine/trace/side_files.h"

static bool explain_missing_trace(const Run *run, const JobResult *result, Error *error)
{
    bool ended_early = result->stop != JOB_NOT_STOPPED || result->status != 0;
    if (!ended_early || !run_binaries_have_hooks(&run->binaries))
        return run_binaries_explain(&run->binaries, run_program_name(run), error);
    char *ending = run_describe_ending(result);
    error_set(error, result->stop == JOB_CANCELLED ? ERROR_CANCELLED : ERROR_SYSTEM,
              "%s %s before it recorded anything", run_program_name(run), ending);
    free(ending);
    return error_hint(error, "%s",
                      result->stop == JOB_NOT_STOPPED ? "check that it runs by itself"
                                                      : "let it run for longer");
}

static void explain_empty_trace(const Run *run)
{
    const Capture *capture = &run->capture;
    const char *threads = capture_text(capture, CAPTURE_THREADS);
    if (threads)
        run_note(run, "no calls were recorded on a thread whose name matches '%s'", threads);
    else if (capture_has(capture, CAPTURE_ONLY))
        run_note(run, "no function given to --only was called");
    else if (capture_has(capture, CAPTURE_SKIP))
        run_note(run, "--skip left out every call, as it covers all that a function calls");
    else if (!run_binaries_have_hooks(&run->binaries))
        run_note(run, "%s used too little CPU time for one sample", run_program_name(run));
    else
        run_note(run, "no calls were recorded; `callsight scan .` shows what trace.config selects");
}

bool run_judge_trace(Run *run, RunOutcome *outcome, Error *error)
{
    const RunBinaries *binaries = &run->binaries;
    if (!run_folder_has_new_trace(&outcome->folder))
        return explain_missing_trace(run, &outcome->job, error);
    run->glance = trace_glance(run->folder);
    const Error *obstacle = &run->glance.obstacle;
    outcome->has_content = run->glance.has_content;
    if (outcome->has_content)
        return true;
    if (obstacle->kind)
        return error_set(error, obstacle->kind, "nothing was recorded: %s", obstacle->message);
    if (run->samples_are_trace && run_binaries_have_hooks(binaries) && outcome->job.status != 0)
        return explain_missing_trace(run, &outcome->job, error);
    if (!run->samples_are_trace && binaries->program && !run_binaries_have_hooks(binaries))
        return run_binaries_explain(binaries, run_program_name(run), error);
    explain_empty_trace(run);
    if (trace_claim_has_earlier_trace(&outcome->folder.claim))
        run_note(run, "%s keeps its earlier trace", run->options->folder);
    return true;
}

void run_record_ending(const Run *run, const JobResult *result)
{
    static const EndingCause causes[] = {[JOB_NOT_STOPPED] = ENDED_BY_ITSELF,
                                         [JOB_TIMED_OUT] = ENDED_BY_TIMEOUT,
                                         [JOB_CANCELLED] = ENDED_BY_USER};
    EndingRecord ending = {.end_ns = result->end_ns,
                           .pid = (uint32_t)result->pid,
                           .cause = causes[result->stop],
                           .signal = (uint32_t)result->signal,
                           .status = result->signal ? 0 : (uint32_t)result->status};
    Error error;
    if (!ending_file_write(run->folder, &ending, &error))
        run_note(run, "the trace will not say how the program ended: %s", error.message);
    if (result->left_processes)
        run_note(run, "%s left processes running, which were stopped", run_program_name(run));
    if (result->left_daemon && trace_is_being_recorded(run->folder))
        run_note(run,
                 "%s left a daemon that is still recording, so the report covers only its start; "
                 "with --timeout, it is recorded for that long and then stopped",
                 run_program_name(run));
}

int run_exit_status(const JobResult *result)
{
    return result->stop == JOB_NOT_STOPPED ? result->status : 0;
}

char *run_describe_ending(const JobResult *result)
{
    if (result->stop == JOB_NOT_STOPPED)
        return job_describe_ending(result);
    return string_format("was %s %s", result->needed_kill ? "killed" : "stopped",
                         result->stop == JOB_TIMED_OUT ? "by the timeout" : "on request");
}
