/* The iterator over the matches in files.
 *
 * The searcher pushes its results, and Python pulls them. So the search runs on a thread of its
 * own, which never takes the GIL, and queues events for the iterator to convert. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include <riddle/search.h>

#include "list_methods.h"
#include "specs.h"

/* The search waits while this many bytes are queued. */
enum { MAX_QUEUE_SIZE = 1 << 20 };

typedef enum {
    EVENT_FILE,    /* the payload is the path of the records that follow */
    EVENT_RECORD,  /* the text of the record that has the matches that follow */
    EVENT_MATCH,   /* the matched text */
    EVENT_PROBLEM, /* a riddle_error: a warning, or the failure of one file */
} event_type;

typedef struct {
    event_type type;
    uint32_t entry_id;
    uint64_t position; /* the line number of a record, or the offset of a match */
    size_t payload_size;
} event_header;

typedef struct {
    PyObject ob_base;
    list_object *list;
    const riddle_list_set *set;
    PyObject *arguments; /* owns the strings of the options */
    const char **paths, **fields;
    size_t path_count;
    riddle_search_options options;
    riddle_record_options records;
    riddle_source_options source;

    pthread_t thread;
    pid_t process_id; /* that has the thread; 0 before it starts */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    byte_buffer queue; /* the mutex guards this and `is_finished` */
    bool is_finished;
    atomic_bool is_cancelled, is_out_of_memory;
    riddle_error error; /* of the whole search; valid once `is_finished` */

    /* The iterator's own state. */
    bool is_iterating;
    byte_buffer events;
    size_t events_offset;
    PyObject *path, *record;
    uint64_t line_number;
} search_object;

/* The search thread and its workers */

static bool append_event(byte_buffer *buffer, event_header header, riddle_bytes payload) {
    header.payload_size = payload.size;
    return append_bytes(buffer, &header, sizeof header) &&
           append_bytes(buffer, payload.data, payload.size);
}

static bool should_continue(void *context) {
    search_object *self = context;
    return !self->is_cancelled && !self->is_out_of_memory;
}

static bool should_stop(void *context) {
    return !should_continue(context);
}

/* `data` is the payload of `header`, or without that, whole events. */
static bool enqueue_events(search_object *self, const event_header *header, riddle_bytes data) {
    pthread_mutex_lock(&self->mutex);
    while (self->queue.size >= MAX_QUEUE_SIZE && !self->is_cancelled)
        pthread_cond_wait(&self->changed, &self->mutex);
    size_t old_size = self->queue.size;
    if (!self->is_out_of_memory && !(header ? append_event(&self->queue, *header, data)
                                            : append_bytes(&self->queue, data.data, data.size))) {
        self->queue.size = old_size;
        self->is_out_of_memory = true;
    }
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    return should_continue(self);
}

static bool append_record(byte_buffer *events, const riddle_batch *batch,
                          const riddle_record *record) {
    bool has_memory =
        append_event(events,
                     (event_header){.type = EVENT_RECORD,
                                    .position = batch->first_line_number + record->line_index},
                     riddle_batch_get_record_text(batch, record));
    for (size_t i = record->first_match; i < record->first_match + record->match_count; i++)
        has_memory =
            has_memory &&
            append_event(events,
                         (event_header){.type = EVENT_MATCH,
                                        .entry_id = batch->matches[i].entry,
                                        .position = batch->offset + batch->matches[i].offset},
                         riddle_batch_get_match_text(batch, i));
    return has_memory;
}

static riddle_sink_action process_batch(void *context, const riddle_batch *batch) {
    enum { APPEND_SIZE = 64 << 10 };
    search_object *self = context;
    byte_buffer *events = batch->worker_state;
    for (size_t i = 0; i < batch->record_count && should_continue(self); i++) {
        if (!append_record(events, batch, &batch->records[i])) {
            self->is_out_of_memory = true;
        } else if (events->size >= APPEND_SIZE || i + 1 == batch->record_count) {
            riddle_output_append(batch->output, events->data, events->size);
            events->size = 0;
        }
    }
    return should_continue(self) ? RIDDLE_SINK_CONTINUE : RIDDLE_SINK_STOP;
}

static void free_worker_events(void *, void *worker_state) {
    free(((byte_buffer *)worker_state)->data);
}

static bool write_events(void *context, riddle_bytes events) {
    return enqueue_events(context, nullptr, events);
}

static bool begin_file(void *context, const riddle_search_file *file) {
    return enqueue_events(context, &(event_header){.type = EVENT_FILE},
                          (riddle_bytes){file->path, strlen(file->path)});
}

static void enqueue_problem(void *context, const riddle_error *problem) {
    enqueue_events(context, &(event_header){.type = EVENT_PROBLEM},
                   (riddle_bytes){problem, sizeof *problem});
}

static bool end_file(void *context, const riddle_search_file *file) {
    if (file->error)
        enqueue_problem(context, file->error);
    return should_continue(context);
}

static void *run_search(void *context) {
    search_object *self = context;
    riddle_sink sink = {.struct_size = sizeof sink,
                        .context = self,
                        .detail = RIDDLE_DETAIL_LONGEST_MATCHES,
                        .needs_line_numbers = true,
                        .worker_state_size = sizeof(byte_buffer),
                        .process_batch = process_batch,
                        .should_continue = should_continue,
                        .begin_file = begin_file,
                        .write_output = write_events,
                        .end_file = end_file,
                        .on_warning = enqueue_problem,
                        .finish_worker = free_worker_events};
    self->error.status = riddle_search_paths(self->set, self->paths, self->path_count,
                                             &self->options, &sink, &self->error);
    pthread_mutex_lock(&self->mutex);
    self->is_finished = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    return nullptr;
}

/* The iterator */

/* Exchanges the converted `events` for the queue. Returns false if the search has ended. */
static bool take_events(search_object *self) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_nsec += SIGNAL_CHECK_INTERVAL_MS * 1'000'000L;
    deadline.tv_sec += deadline.tv_nsec / 1'000'000'000;
    deadline.tv_nsec %= 1'000'000'000;
    PyThreadState *thread_state = PyEval_SaveThread();
    pthread_mutex_lock(&self->mutex);
    if (!self->queue.size && !self->is_finished)
        pthread_cond_clockwait(&self->changed, &self->mutex, CLOCK_MONOTONIC, &deadline);
    byte_buffer events = self->queue;
    self->queue = self->events;
    self->queue.size = self->events_offset = 0;
    self->events = events;
    bool has_more = events.size || !self->is_finished;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    PyEval_RestoreThread(thread_state);
    return has_more;
}

static PyObject *convert_match(search_object *self, event_header header, riddle_bytes payload) {
    PyObject *entry, *label;
    if (!convert_entry(self->list, self->set, header.entry_id, &entry, &label))
        return nullptr;
    PyObject *line_number = PyLong_FromUnsignedLongLong(self->line_number);
    PyObject *offset = line_number ? PyLong_FromUnsignedLongLong(header.position) : nullptr;
    PyObject *text = offset ? decode_text(payload) : nullptr;
    return CREATE_STRUCT(types.file_match, Py_XNewRef(self->path), line_number, offset, text, entry,
                         label, Py_XNewRef(self->record));
}

/* Returns nullptr without an exception if the event only changes the iterator's state. */
static PyObject *convert_event(search_object *self) {
    event_header header;
    memcpy(&header, self->events.data + self->events_offset, sizeof header);
    const char *data = self->events.data + self->events_offset + sizeof header;
    size_t size = header.payload_size;
    self->events_offset += sizeof header + size;
    riddle_error problem;
    switch (header.type) {
    case EVENT_FILE:
        Py_CLEAR(self->path);
        self->path = PyUnicode_DecodeFSDefaultAndSize(data, (Py_ssize_t)size);
        break;
    case EVENT_RECORD:
        Py_CLEAR(self->record);
        self->record = decode_text((riddle_bytes){data, size - (size && data[size - 1] == '\r')});
        self->line_number = header.position;
        break;
    case EVENT_MATCH:
        return convert_match(self, header, (riddle_bytes){data, size});
    case EVENT_PROBLEM:
        memcpy(&problem, data, sizeof problem);
        return create_exception(&problem);
    }
    return nullptr;
}

static PyObject *get_next_item(search_object *self) {
    for (;;) {
        while (self->events_offset < self->events.size) {
            PyObject *item = convert_event(self);
            if (item || PyErr_Occurred())
                return item;
        }
        if (getpid() != self->process_id)
            return PyErr_Format(PyExc_RuntimeError, "a search cannot continue after a fork");
        if (PyErr_CheckSignals() != 0)
            return nullptr;
        if (!take_events(self))
            return self->is_out_of_memory            ? PyErr_NoMemory()
                   : self->error.status != RIDDLE_OK ? raise_error(&self->error)
                                                     : nullptr;
    }
}

static PyObject *search_get_next(search_object *self) {
    if (self->is_iterating)
        return PyErr_Format(PyExc_ValueError, "the search is already being iterated");
    self->is_iterating = true;
    PyObject *item = get_next_item(self);
    self->is_iterating = false;
    return item;
}

static void search_deallocate(search_object *self) {
    if (self->process_id == getpid()) {
        PyThreadState *thread_state = PyEval_SaveThread();
        pthread_mutex_lock(&self->mutex);
        self->is_cancelled = true;
        pthread_cond_broadcast(&self->changed);
        pthread_mutex_unlock(&self->mutex);
        pthread_join(self->thread, nullptr);
        PyEval_RestoreThread(thread_state);
        /* In a forked child, the thread may have been in the middle of changing it. */
        free(self->queue.data);
    }
    free(self->events.data);
    PyMem_Free((void *)self->paths);
    PyMem_Free((void *)self->fields);
    Py_XDECREF(self->path);
    Py_XDECREF(self->record);
    Py_XDECREF(self->arguments);
    Py_XDECREF((PyObject *)self->list);
    free_instance(self);
}

static bool parse_format(const char *name, riddle_record_format *format) {
    static const char *const NAMES[] = {
        [RIDDLE_FORMAT_LINES] = "lines", [RIDDLE_FORMAT_CSV] = "csv",
        [RIDDLE_FORMAT_TSV] = "tsv",     [RIDDLE_FORMAT_JSONL] = "jsonl",
        [RIDDLE_FORMAT_FASTQ] = "fastq", [RIDDLE_FORMAT_FASTA] = "fasta"};
    for (*format = RIDDLE_FORMAT_LINES; *format < sizeof NAMES / sizeof *NAMES; (*format)++)
        if (strcmp(name, NAMES[*format]) == 0)
            return true;
    return PyErr_Format(PyExc_ValueError,
                        "format '%s' is not one of lines, csv, tsv, jsonl, fastq, fasta", name);
}

static bool configure_search(search_object *self, PyObject *arguments) {
    PyObject *paths, *fields;
    const char *format_name;
    int whole_words, whole_lines, has_header;
    self->source = (riddle_source_options){.struct_size = sizeof self->source,
                                           .on_warning = enqueue_problem,
                                           .should_stop = should_stop,
                                           .context = self};
    if (!PyArg_ParseTuple(arguments, "O!O!ppzcpz", &PyTuple_Type, &paths, &PyTuple_Type, &fields,
                          &whole_words, &whole_lines, &self->source.encoding,
                          &self->records.delimiter, &has_header, &format_name) ||
        (format_name && !parse_format(format_name, &self->records.format)) ||
        !(self->paths = borrow_strings(paths)) || !(self->fields = borrow_strings(fields)))
        return false;
    self->path_count = (size_t)PyTuple_Size(paths);
    self->records.struct_size = sizeof self->records;
    self->records.fields = self->fields;
    self->records.field_count = (size_t)PyTuple_Size(fields);
    self->records.no_header = !has_header;
    self->options = (riddle_search_options){.struct_size = sizeof self->options,
                                            .threads = self->list->threads,
                                            .boundary = whole_lines   ? RIDDLE_WHOLE_LINE
                                                        : whole_words ? RIDDLE_WHOLE_WORD
                                                                      : RIDDLE_ANYWHERE,
                                            .records = &self->records,
                                            .source = &self->source};
    /* A field may be looked up as a key: the ID of a read is, whatever the boundary. */
    return (self->set =
                get_prepared_set(self->list, self->records.field_count ? USE_BOTH : USE_SCANS));
}

/* The thread blocks all signals, so that they interrupt Python's main thread instead. */
static bool start_search(search_object *self) {
    self->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    sigset_t all_signals, old_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &old_signals);
    int error_number = pthread_create(&self->thread, nullptr, run_search, self);
    pthread_sigmask(SIG_SETMASK, &old_signals, nullptr);
    self->process_id = error_number == 0 ? getpid() : 0;
    errno = error_number;
    return error_number == 0 || PyErr_SetFromErrno(PyExc_OSError);
}

PyObject *list_search(list_object *self, PyObject *arguments) {
    search_object *search = (search_object *)PyType_GenericAlloc(types.search, 0);
    if (!search)
        return nullptr;
    search->list = (list_object *)Py_NewRef((PyObject *)self);
    search->arguments = Py_NewRef(arguments);
    if (!configure_search(search, arguments) || !start_search(search))
        Py_CLEAR(search);
    return (PyObject *)search;
}

PyType_Spec search_spec = {
    .name = "riddle._core.Search",
    .basicsize = sizeof(search_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){
        {Py_tp_doc, "Yields each FileMatch, and an exception object for each problem with a file."},
        {Py_tp_dealloc, (void *)search_deallocate},
        {Py_tp_iter, (void *)PyObject_SelfIter},
        {Py_tp_iternext, (void *)search_get_next},
        {},
    }};
