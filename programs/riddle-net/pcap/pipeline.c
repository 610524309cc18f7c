#include "pcap/pipeline.h"

#include <malloc.h>

#include "base/pipeline.h"
#include "pcap/decode.h"
#include "pcap/link.h"

/* More threads would only wait for the serial stages. */
enum { MAX_THREADS = 8 };

typedef struct {
    capture *source;
    const capture_search *options;
    bool has_ended, is_paused;
    unsigned checked_link_type; /* that of the previous frame */
    bool has_warned;            /* of an unsupported link type */
    frame_decoder decoder;
} pipeline_state;

typedef struct {
    frame_batch frames;
    bool is_last;
    scan_batch batch;
} pipeline_job;

static bool fetch_job(void *context, void *memory) {
    pipeline_state *state = context;
    const capture_search *options = state->options;
    pipeline_job *job = memory;
    if (state->has_ended)
        return false;
    bool has_more = read_frames(state->source, &job->frames);
    state->is_paused = has_more && options->should_pause && options->should_pause(options->context);
    job->is_last = state->has_ended = !has_more || state->is_paused;
    return true;
}

static void check_link_type(pipeline_state *state, unsigned link_type) {
    state->checked_link_type = link_type;
    if (state->has_warned || is_supported_link_type(link_type))
        return;
    state->has_warned = true;
    print_message("%s: unsupported link type %u (%s)", state->source->name, link_type,
                  pcap_datalink_val_to_description_or_dlt((int)link_type));
}

static void decode_frames(pipeline_state *state, const frame_batch *frames) {
    for (size_t i = 0; i < BUFFER_COUNT(&frames->frames, captured_frame); i++) {
        const captured_frame *frame = BUFFER_ITEMS(&frames->frames, captured_frame) + i;
        if (frame->header.link_type != state->checked_link_type)
            check_link_type(state, frame->header.link_type);
        decode_frame(&state->decoder, frame->header.link_type, get_frame_bytes(frames, frame),
                     saturating_sub(frame->header.original_size, frame->header.captured_size),
                     frame->reference);
        release_frame(frame->reference);
    }
    drain_decoder(&state->decoder);
}

static void process_job(void *context, void *memory, size_t) {
    pipeline_state *state = context;
    pipeline_job *job = memory;
    job->batch.rules = &state->options->search->rules;
    job->batch.wait_for_predecessors = riddle_wait_for_predecessors;
    job->batch.owner = job;
    riddle_enter_stage(job, 0);
    state->options->search->current_batch = &job->batch;
    decode_frames(state, &job->frames);
    if (job->is_last && state->is_paused)
        count_interrupted_flows(&state->decoder.flows);
    if (job->is_last)
        finish_decoder(&state->decoder);
    riddle_leave_stage(job);
    search_batch(&job->batch);
}

static bool complete_job(void *context, void *memory) {
    pipeline_state *state = context;
    pipeline_job *job = memory;
    report_batch(&job->batch);
    if (job->is_last || !state->source->is_file)
        flush_report(state->options->output);
    return true;
}

static void free_job(void *memory) {
    pipeline_job *job = memory;
    free_frame_batch(&job->frames);
    free_batch(&job->batch);
}

bool search_capture(capture *source, const capture_search *options) {
    /* Threads access the flow table in turn. With one malloc arena each, memory freed by one thread
     * could not be reused by another, and the total would exceed the limit. */
    mallopt(M_ARENA_MAX, 1);
    pipeline_state state = {
        .source = source, .options = options, .checked_link_type = LINK_ETHERNET};
    init_decoder(&state.decoder, options->search, options->drops, options->output->log);
    pipeline_config config = {.threads = min_size(options->threads, MAX_THREADS),
                              .jobs_per_thread = 2,
                              .job_size = sizeof(pipeline_job),
                              .context = &state,
                              .fetch = fetch_job,
                              .process = process_job,
                              .complete = complete_job,
                              .destroy = free_job};
    fail_unless_ok(riddle_run_pipeline(&config));
    clear_repeat_filter(options->search->rules.repeats);
    return state.is_paused;
}
