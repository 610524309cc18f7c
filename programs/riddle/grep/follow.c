#include "grep/follow.h"

#include <pthread.h>
#include <stdlib.h>

#include "grep/sink.h"
#include "lists/reloader.h"

/* One version of the lists. It is freed once no follower uses it. */
typedef struct {
    list_set *set;
    size_t reference_count;
} list_generation;

typedef struct {
    const grep_options *options;
    list_reloader *reloader;
    pthread_mutex_t lock; /* guards the generations and the output */
    list_generation *latest;
} follow_state;

typedef struct {
    grep_sink sink; /* first, so that the sink's functions accept a follower */
    riddle_sink unlocked;
    follow_state *shared;
    const char *path;
    list_generation *current, *previous; /* the searcher may still refer to the previous one */
    pthread_t thread;
} follower;

static list_generation *create_generation(list_set *set) {
    list_generation *generation = check_allocation(malloc(sizeof *generation));
    *generation = (list_generation){set, 1};
    return generation;
}

static void release_generation(list_generation *generation) {
    if (!generation || --generation->reference_count > 0)
        return;
    free_list_set(generation->set);
    free(generation);
}

static const riddle_list_set *get_latest_lists(void *context) {
    follower *file = context;
    follow_state *shared = file->shared;
    pthread_mutex_lock(&shared->lock);
    list_set *reloaded = take_reloaded_set(shared->reloader);
    if (reloaded) {
        release_generation(shared->latest);
        shared->latest = create_generation(reloaded);
    }
    release_generation(file->previous);
    file->previous = file->current;
    file->current = shared->latest;
    file->current->reference_count++;
    pthread_mutex_unlock(&shared->lock);
    file->sink.set = file->current->set;
    return file->sink.set->lists;
}

/* Each search orders only its own output, so these take turns. An append is whole lines. */
static bool write_locked(void *context, riddle_bytes data) {
    follower *file = context;
    pthread_mutex_lock(&file->shared->lock);
    file->unlocked.write_output(context, data);
    pthread_mutex_unlock(&file->shared->lock);
    return true;
}

static bool end_file_locked(void *context, const riddle_search_file *searched) {
    follower *file = context;
    pthread_mutex_lock(&file->shared->lock);
    file->unlocked.end_file(context, searched);
    pthread_mutex_unlock(&file->shared->lock);
    return true;
}

static void warn_locked(void *context, const riddle_error *warning) {
    follower *file = context;
    pthread_mutex_lock(&file->shared->lock);
    print_sink_warning(nullptr, warning);
    pthread_mutex_unlock(&file->shared->lock);
}

static void *follow_file(void *context) {
    follower *file = context;
    const search_request *request = &file->shared->options->request;
    riddle_source_options source = request->source;
    source.follow = true;
    source.on_warning = request->lists.no_warnings ? nullptr : warn_locked;
    source.context = file;
    riddle_search_options options = request->search;
    options.source = &source;
    options.get_lists = get_latest_lists;
    options.get_lists_context = file;
    riddle_sink sink = file->unlocked;
    sink.write_output = write_locked;
    sink.end_file = end_file_locked;
    /* The output is line buffered, and has no header. */
    sink.flush_output = nullptr;
    sink.begin_file = nullptr;

    riddle_error error;
    if (riddle_search_paths(get_latest_lists(file), &file->path, 1, &options, &sink, &error) !=
        RIDDLE_OK)
        fail_with_error(&error);
    return nullptr;
}

int follow_files(const grep_options *options) {
    const search_request *request = &options->request;
    bool shows_entries = options->mode == MODE_JSON;
    list_options loading;
    riddle_list_use use = get_request_list_use(request, shows_entries, &loading);
    follow_state shared = {.options = options,
                           .reloader = start_list_reloader(&loading, use),
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    list_set *set = check_allocation(malloc(sizeof *set));
    open_request_lists(set, request, shows_entries);
    shared.latest = create_generation(set);

    size_t count = max_size(request->path_count, 1);
    follower *files = check_allocation(calloc(count, sizeof *files));
    for (size_t i = 0; i < count; i++) {
        init_grep_sink(&files[i].sink, options, set);
        files[i].unlocked = make_riddle_sink(&files[i].sink);
        files[i].shared = &shared;
        files[i].path = request->path_count ? request->paths[i] : "-";
    }
    for (size_t i = 0; i < count; i++) {
        int error = pthread_create(&files[i].thread, nullptr, follow_file, &files[i]);
        if (error)
            fail("%s: cannot start a thread to follow the file: %s", files[i].path,
                 strerror(error));
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(files[i].thread, nullptr);

    bool has_error = false, has_selected = false;
    for (size_t i = 0; i < count; i++) {
        int status = finish_grep_sink(&files[i].sink);
        has_error |= status == EXIT_ERROR;
        has_selected |= status == EXIT_FOUND;
        release_generation(files[i].previous);
        release_generation(files[i].current);
    }
    if (!request->lists.no_warnings)
        report_suppressed_matches(shared.latest->set);
    stop_list_reloader(shared.reloader);
    release_generation(shared.latest);
    free(files);
    return has_error ? EXIT_ERROR : has_selected ? EXIT_FOUND : EXIT_NOT_FOUND;
}
