#include "search/output.h"

#include "base/pipeline.h"

enum {
    /* Each job may buffer this much. */
    BASE_BUFFER_SIZE = 128 << 10,
    /* All jobs together may buffer this much more, so that files with many selected records are
     * still decompressed in parallel. */
    SHARED_BUFFER_SIZE = 32 << 20,
    /* Buffered appends are joined up to this size. */
    MAX_WRITE_SIZE = 1 << 20,
    /* An object that a buffered event owns, such as a file, is assumed to be this large. */
    OBJECT_SIZE = 1024,
};

typedef struct {
    output_event_fn *handle; /* nullptr for output */
    void *object;
    size_t size; /* of the output, which follows, padded to this struct's alignment */
} event;

void riddle_output_start(riddle_output *output, searcher *search, void *job) {
    *output = (riddle_output){
        .search = search, .job = job, .is_first = !job, .events.region = output->events.region};
}

static bool is_delivering(const riddle_output *output) {
    return !is_stopped(output->search) && !(output->is_cancelled && *output->is_cancelled);
}

static void write_output(riddle_output *output, const void *data, size_t size) {
    const riddle_sink *sink = &output->search->sink;
    if (sink->write_output && is_delivering(output))
        stop_unless(output->search, sink->write_output(sink->context, (riddle_bytes){data, size}));
}

static void drain_events(riddle_output *output, bool delivers) {
    for (size_t offset = 0; offset < output->events.size;) {
        const event *next = (const event *)(array_data(&output->events) + offset);
        if (next->handle)
            next->handle(output->search, next->object, delivers && is_delivering(output));
        else if (delivers)
            write_output(output, next + 1, next->size);
        offset += sizeof *next + round_up(next->size, alignof(event));
    }
    output->events.size = 0;
    if (output->charged_size > BASE_BUFFER_SIZE)
        output->search->buffered_output_size -= output->charged_size - BASE_BUFFER_SIZE;
    output->charged_size = 0;
}

void riddle_output_wait_until_first(riddle_output *output) {
    if (output->is_first)
        return;
    riddle_wait_for_predecessors(output->job);
    output->is_first = true;
    drain_events(output, true);
}

/* Accounts for `size` more buffered bytes, and returns whether they are within the limits. */
static bool charge_buffer(riddle_output *output, size_t size) {
    size_t old_excess = saturating_sub(output->charged_size, BASE_BUFFER_SIZE);
    output->charged_size += size;
    size_t added = saturating_sub(output->charged_size, BASE_BUFFER_SIZE) - old_excess;
    return added == 0 || (output->search->buffered_output_size += added) <= SHARED_BUFFER_SIZE;
}

/* Reserves capacity to buffer an event of `size` bytes. If that is unnecessary or impossible, makes
 * the job first instead, and returns false. */
static bool reserve_event(riddle_output *output, size_t size) {
    if (output->is_first)
        return false;
    if (has_predecessors(output) && charge_buffer(output, size + sizeof(event)) &&
        array_reserve(&output->events, size + sizeof(event) + alignof(event)))
        return true;
    riddle_output_wait_until_first(output);
    return false;
}

static event *push_event(riddle_output *output, event added) {
    output->last_event_offset = round_up(output->events.size, alignof(event));
    output->events.size = output->last_event_offset + sizeof added;
    return memcpy(array_data(&output->events) + output->last_event_offset, &added, sizeof added);
}

void riddle_output_append(riddle_output *output, const void *data, size_t size) {
    if (size == 0)
        return;
    if (!reserve_event(output, size)) {
        write_output(output, data, size);
        return;
    }
    event *last = (event *)(array_data(&output->events) + output->last_event_offset);
    if (output->events.size == 0 || last->handle || last->size >= MAX_WRITE_SIZE)
        last = push_event(output, (event){});
    memcpy(array_data(&output->events) + output->events.size, data, size);
    last->size += size;
    output->events.size += size;
}

void riddle_output_add_event(riddle_output *output, output_event_fn *handle, void *object) {
    if (reserve_event(output, OBJECT_SIZE))
        push_event(output, (event){.handle = handle, .object = object});
    else
        handle(output->search, object, is_delivering(output));
}

void riddle_output_complete(riddle_output *output, size_t max_capacity) {
    output->is_first = true;
    drain_events(output, true);
    if (output->events.region.size > max_capacity)
        array_free(&output->events);
}

void riddle_output_free(riddle_output *output) {
    drain_events(output, false);
    array_free(&output->events);
}
