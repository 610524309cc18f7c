/* Creates a list from columns or files, and saves it. */
#include <riddle/set_loader.h>

#include "column_import.h"
#include "list_methods.h"

static bool parse_kind(const char *name, riddle_kind *kind) {
    char names[256] = "";
    for (*kind = 0; *kind < RIDDLE_KIND_COUNT; (*kind)++) {
        if (strcmp(name, riddle_kind_get_name(*kind)) == 0)
            return true;
        size_t size = strlen(names);
        snprintf(names + size, sizeof names - size, "%s%s", size ? ", " : "",
                 riddle_kind_get_name(*kind));
    }
    PyErr_Format(PyExc_ValueError, "kind '%s' is not one of %s", name, names);
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the array's type is nested
static bool array_may_have_nulls(const struct ArrowArray *array) {
    return array->null_count != 0 ||
           (array->n_children == 1 && array_may_have_nulls(array->children[0])) ||
           (array->dictionary && array_may_have_nulls(array->dictionary));
}

static bool may_have_nulls(const riddle_column *column) {
    for (size_t i = 0; i < column->chunk_count; i++)
        if (array_may_have_nulls(&column->chunks[i]))
            return true;
    return false;
}

static bool add_columns(list_object *self, PyObject *entry_values, PyObject *label_values) {
    imported_column entries, labels = {};
    if (!import_column(&entries, entry_values, "entries"))
        return false;
    if (label_values == Py_None || import_column(&labels, label_values, "labels")) {
        /* The library stores an empty label as none. If no label is null, that is reversible. */
        self->has_empty_labels = label_values != Py_None && !may_have_nulls(&labels.column);
        released_gil gil;
        riddle_error error;
        riddle_column_options options = release_gil_for_column(&gil, self->threads);
        riddle_status status = riddle_list_add_column(
            self->entries, &entries.column, labels.column.schema ? &labels.column : nullptr,
            &options, &error);
        PyEval_RestoreThread(gil.thread_state);
        if (status != RIDDLE_OK)
            raise_error(&error);
    }
    release_column(&entries);
    release_column(&labels);
    return !PyErr_Occurred();
}

static bool check_exceptions(PyObject *object) {
    if (object == Py_None)
        return true;
    if (!PyObject_TypeCheck(object, types.list))
        return raise_type_error("exceptions", "a List", object);
    const list_object *exceptions = (list_object *)object;
    const riddle_list_set *set = exceptions->sets[USE_KEYS];
    if (set && (riddle_list_set_get_list(set, 1) || riddle_list_set_describe(set).filter_name))
        return PyErr_Format(
            types.error,
            "exceptions cannot be a Bloom filter, or lists that fold case differently");
    return true;
}

PyObject *list_build(PyTypeObject *type, PyObject *arguments) {
    PyObject *entries, *labels, *exceptions;
    const char *kind_name;
    int ignore_case;
    unsigned threads;
    riddle_list_options options = {.utf8 = true};
    if (!PyArg_ParseTuple(arguments, "OOOspII", &entries, &labels, &exceptions, &kind_name,
                          &ignore_case, &options.window_size, &threads) ||
        !parse_kind(kind_name, &options.kind) || !check_exceptions(exceptions))
        return nullptr;
    options.ignore_case = ignore_case;
    riddle_list *list;
    riddle_status status = riddle_list_new(&list, &options);
    if (status != RIDDLE_OK)
        return raise_status(status, nullptr);
    list_object *self = allocate_list(type, threads);
    if (!self) {
        riddle_list_free(list);
        return nullptr;
    }
    self->options = options;
    self->entries = list;
    self->owns_entries = true;
    if (exceptions != Py_None)
        self->exceptions = (list_object *)Py_NewRef(exceptions);
    if (add_columns(self, entries, labels))
        self->added_count = riddle_list_describe(list).count;
    else
        Py_CLEAR(self);
    return (PyObject *)self;
}

typedef struct {
    byte_buffer warnings; /* of riddle_error */
    bool is_out_of_memory;
} warning_log;

static void record_warning(void *context, const riddle_error *warning) {
    warning_log *log = context;
    log->is_out_of_memory |= !append_bytes(&log->warnings, warning, sizeof *warning);
}

static PyObject *convert_warnings(const warning_log *log) {
    PyObject *warnings = log->is_out_of_memory ? PyErr_NoMemory() : PyList_New(0);
    for (size_t i = 0; warnings && i < log->warnings.size / sizeof(riddle_error); i++) {
        PyObject *warning = create_exception((const riddle_error *)log->warnings.data + i);
        if (!warning || PyList_Append(warnings, warning) != 0)
            Py_CLEAR(warnings);
        Py_XDECREF(warning);
    }
    return warnings;
}

/* Builds the index, and returns a list of warnings about the entries that cannot match. */
PyObject *list_collect_warnings(list_object *self, PyObject *) {
    const riddle_list_set *set = get_prepared_set(self, USE_SCANS);
    if (!set)
        return nullptr;
    warning_log log = {};
    riddle_list_warn_of_unmatchable(riddle_list_set_get_list(set, 0), "", record_warning, &log);
    PyObject *warnings = convert_warnings(&log);
    free(log.warnings.data);
    return warnings;
}

/* Takes ownership of `set`. */
static PyObject *wrap_set(PyTypeObject *type, riddle_list_set *set, const riddle_list_use *use,
                          bool has_empty_labels) {
    list_object *self = allocate_list(type, use->threads);
    if (!self) {
        riddle_list_set_free(set);
        return nullptr;
    }
    riddle_list *first = riddle_list_set_get_list(set, 0);
    riddle_list_info info = riddle_list_describe(first);
    self->options = (riddle_list_options){.kind = riddle_list_set_describe(set).kind,
                                          .ignore_case = use->ignore_case || info.ignores_case,
                                          .utf8 = use->ignore_case || info.utf8,
                                          .window_size = info.window_size};
    self->has_empty_labels = has_empty_labels;
    self->entries = riddle_list_set_get_list(set, 1) ? nullptr : first;
    self->sets[USE_KEYS] = self->sets[USE_SCANS] = self->sets[USE_BOTH] = set;
    return (PyObject *)self;
}

/* Returns (list, warnings). */
static PyObject *load_set(PyTypeObject *type, riddle_load_options options, riddle_feed_options feed,
                          bool has_empty_labels) {
    warning_log log = {};
    feed.on_warning = record_warning;
    feed.warning_context = &log;
    options.feed = &feed;
    riddle_list_set *set;
    riddle_error error;
    PyThreadState *thread_state = PyEval_SaveThread();
    riddle_status status = riddle_list_set_load(&set, &options, &error);
    PyEval_RestoreThread(thread_state);
    PyObject *list = status == RIDDLE_OK ? wrap_set(type, set, &options.use, has_empty_labels)
                                         : raise_error(&error);
    PyObject *result = list ? Py_BuildValue("NN", list, convert_warnings(&log)) : nullptr;
    free(log.warnings.data);
    return result;
}

/* Borrows from a tuple of (path, contents or None). The caller frees the result. */
static riddle_list_input *borrow_inputs(PyObject *tuple) {
    Py_ssize_t count = PyTuple_Size(tuple);
    riddle_list_input *inputs = calloc((size_t)count + 1, sizeof *inputs);
    if (!inputs)
        return (void *)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *contents;
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuple, i), "yO", &inputs[i].name, &contents) ||
            (contents != Py_None && !borrow_text(contents, "contents", &inputs[i].bytes))) {
            free(inputs);
            return nullptr;
        }
        inputs[i].type = contents == Py_None ? RIDDLE_INPUT_PATH : RIDDLE_INPUT_MEMORY;
    }
    return inputs;
}

/* `context` is a byte that another thread sets. */
static bool is_stop_requested(void *context) {
    return __atomic_load_n((const char *)context, __ATOMIC_RELAXED);
}

PyObject *list_load(PyTypeObject *type, PyObject *arguments) {
    PyObject *input_tuple, *exception_tuple, *column_tuple, *label_tuple, *result = nullptr;
    const char *kind_name;
    int ignore_case, exact, has_header, has_empty_labels;
    unsigned window_size;
    Py_buffer stop_flag;
    riddle_feed_options feed = {.struct_size = sizeof feed};
    if (!PyArg_ParseTuple(arguments, "O!O!zpIO!O!zpppIw*", &PyTuple_Type, &input_tuple,
                          &PyTuple_Type, &exception_tuple, &kind_name, &ignore_case, &window_size,
                          &PyTuple_Type, &column_tuple, &PyTuple_Type, &label_tuple, &feed.encoding,
                          &exact, &has_header, &has_empty_labels, &feed.threads, &stop_flag))
        return nullptr;
    const char **columns =
        !kind_name || parse_kind(kind_name, &feed.kind) ? borrow_strings(column_tuple) : nullptr;
    const char **label_columns = columns ? borrow_strings(label_tuple) : nullptr;
    riddle_list_input *inputs = label_columns ? borrow_inputs(input_tuple) : nullptr;
    riddle_list_input *exceptions = inputs ? borrow_inputs(exception_tuple) : nullptr;
    if (exceptions && PyTuple_Size(input_tuple) == 0) {
        PyErr_SetString(PyExc_ValueError, "paths is empty");
    } else if (exceptions) {
        feed.is_kind_explicit = kind_name;
        feed.exact = feed.allows_nul = exact;
        feed.has_no_header = !has_header;
        feed.columns = columns;
        feed.column_count = (size_t)PyTuple_Size(column_tuple);
        feed.label_columns = label_columns;
        feed.label_column_count = (size_t)PyTuple_Size(label_tuple);
        feed.should_stop = stop_flag.len ? is_stop_requested : nullptr;
        feed.progress_context = stop_flag.buf;
        riddle_load_options options = {.struct_size = sizeof options,
                                       .inputs = inputs,
                                       .input_count = (size_t)PyTuple_Size(input_tuple),
                                       .exceptions = exceptions,
                                       .exception_count = (size_t)PyTuple_Size(exception_tuple),
                                       .window_size = window_size,
                                       .use = {.many_keys = true,
                                               .scans = true,
                                               .ignore_case = ignore_case,
                                               .utf8 = true,
                                               .threads = feed.threads}};
        result = load_set(type, options, feed, has_empty_labels);
    }
    free(inputs);
    free(exceptions);
    PyMem_Free((void *)columns);
    PyMem_Free((void *)label_columns);
    PyBuffer_Release(&stop_flag);
    return result;
}

PyObject *list_save(list_object *self, PyObject *arguments) {
    const char *path;
    unsigned long long serial;
    long long expires;
    riddle_list_edition edition = {};
    if (!PyArg_ParseTuple(arguments, "yyKL", &path, &edition.name, &serial, &expires))
        return nullptr;
    edition.serial = serial;
    edition.expires = expires;
    riddle_list *copy = copy_entries(self);
    if (!copy)
        return nullptr;
    PyThreadState *thread_state = PyEval_SaveThread();
    riddle_status status = riddle_list_save(copy, path, &edition, self->threads);
    int saved_errno = errno;
    riddle_list_free(copy);
    PyEval_RestoreThread(thread_state);
    errno = saved_errno;
    return status == RIDDLE_OK ? Py_NewRef(Py_None) : raise_status(status, path);
}

PyObject *list_get_file(list_object *self, PyObject *) {
    acquire_lock(self->lock);
    riddle_bytes file = self->entries ? riddle_list_get_file(self->entries) : (riddle_bytes){};
    PyThread_release_lock(self->lock);
    return file.size ? PyBytes_FromStringAndSize(file.data, (Py_ssize_t)file.size)
                     : Py_NewRef(Py_None);
}
