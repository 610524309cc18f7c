#include "core.h"

#include <sys/mman.h>
#include <time.h>

#include <riddle/record.h>
#include <riddle/set_loader.h>
#include <riddle/source.h>

module_types types;

void free_instance(void *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    freefunc free_object = (freefunc)PyType_GetSlot(type, Py_tp_free);
    free_object(self);
    Py_DECREF((PyObject *)type);
}

PyObject *create_struct(PyTypeObject *type, size_t item_count, PyObject **items) {
    bool is_complete = true;
    for (size_t i = 0; i < item_count; i++)
        is_complete &= items[i] != nullptr;
    PyObject *result = is_complete ? PyStructSequence_New(type) : nullptr;
    for (size_t i = 0; i < item_count; i++)
        if (result)
            PyStructSequence_SetItem(result, (Py_ssize_t)i, items[i]);
        else
            Py_XDECREF(items[i]);
    return result;
}

/* The library's messages state a cause, and leave the remedy to each caller. */
static const char *get_remedy(int detail) {
    switch (detail) {
    case RIDDLE_FEED_NEEDS_COLUMN:
        return "select the entries with column=, or pass exact=True for the lines as they are";
    case RIDDLE_FEED_NEEDS_ENCODING:
        return "pass its encoding, such as encoding='windows-1252', or exact=True for the bytes";
    case RIDDLE_FEED_WRONG_KIND:
    case RIDDLE_FEED_WRONG_COLUMN:
        return "check kind= and column=";
    case RIDDLE_FEED_IS_SEQUENCES:
        return "pass kind='dna', or exact=True for the lines as they are";
    case RIDDLE_FEED_LABEL_WITHOUT_COLUMN:
        return "label_column= requires column=";
    case RIDDLE_FEED_TRIMMED:
        return "exact=True keeps them";
    case RIDDLE_LOAD_KIND_DIFFERS:
        return "omit kind=";
    case RIDDLE_LOAD_WINDOW_DIFFERS:
        return "omit window_size=";
    case RIDDLE_LOAD_FILTER_HAS_CASE:
        return "omit ignore_case=, or build it again with -i";
    case RIDDLE_RECORD_UNKNOWN_FORMAT:
        return "pass format=";
    case RIDDLE_COLUMN_NEEDS_LABEL:
        return "pass a replacement, or mask=True";
    default:
        return nullptr;
    }
}

/* The remedy goes at the end of the first line, above any lines that quote the input. */
static PyObject *create_message(const riddle_error *error) {
    char kind_remedy[80], message[sizeof error->message + 128];
    const char *remedy = get_remedy(error->detail);
    unsigned kind = (unsigned)(error->detail - RIDDLE_FEED_NEEDS_KIND);
    if (kind < RIDDLE_KIND_COUNT) {
        snprintf(kind_remedy, sizeof kind_remedy,
                 "pass kind='%s', or exact=True for the lines as they are",
                 riddle_kind_get_name((riddle_kind)kind));
        remedy = kind_remedy;
    }
    int line_size = (int)strcspn(error->message, "\n");
    snprintf(message, sizeof message, "%.*s%s%s%s", line_size, error->message, remedy ? "; " : "",
             remedy ? remedy : "", error->message + line_size);
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
}

PyObject *create_exception(const riddle_error *error) {
    if (error->status == RIDDLE_ERROR_MEMORY)
        return PyObject_CallNoArgs(PyExc_MemoryError);
    PyObject *message = create_message(error), *path = nullptr, *exception = nullptr;
    if (message)
        path = *error->path ? PyUnicode_DecodeFSDefault(error->path) : Py_NewRef(Py_None);
    if (path && error->status == RIDDLE_ERROR_SYSTEM)
        exception = PyObject_CallFunction(PyExc_OSError, "iOO", error->system_error, message, path);
    else if (path && error->detail == RIDDLE_COLUMN_UNSUPPORTED_TYPE)
        exception = PyObject_CallFunction(PyExc_TypeError, "O", message);
    else if (path)
        exception = PyObject_CallFunction(
            error->status == RIDDLE_OK ? types.warning : types.error, "OON", message, path,
            error->line_number ? PyLong_FromUnsignedLongLong(error->line_number)
                               : Py_NewRef(Py_None));
    Py_XDECREF(message);
    Py_XDECREF(path);
    return exception;
}

void *raise_error(const riddle_error *error) {
    PyObject *exception = PyErr_Occurred() ? nullptr : create_exception(error);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return nullptr;
}

void *raise_status(riddle_status status, const char *path) {
    riddle_error error = {.status = status, .system_error = errno};
    snprintf(error.path, sizeof error.path, "%s", path ? path : "");
    snprintf(error.message, sizeof error.message, "%s",
             status == RIDDLE_ERROR_SYSTEM ? strerror(error.system_error)
                                           : riddle_status_text(status));
    return raise_error(&error);
}

void *raise_type_error(const char *name, const char *expected, PyObject *actual) {
    PyObject *type_name = PyType_GetName(Py_TYPE(actual));
    if (type_name)
        PyErr_Format(PyExc_TypeError, "%s must be %s, not %U", name, expected, type_name);
    Py_XDECREF(type_name);
    return nullptr;
}

bool borrow_text(PyObject *object, const char *name, riddle_bytes *text) {
    Py_ssize_t size = 0;
    char *data = nullptr;
    if (PyUnicode_CheckExact(object) || PyUnicode_Check(object))
        data = (char *)PyUnicode_AsUTF8AndSize(object, &size);
    else if (PyBytes_Check(object))
        PyBytes_AsStringAndSize(object, &data, &size);
    else
        raise_type_error(name, "str or bytes", object);
    *text = (riddle_bytes){data, (size_t)size};
    return data;
}

PyObject *decode_text(riddle_bytes text) {
    return PyUnicode_DecodeUTF8(text.size ? text.data : "", (Py_ssize_t)text.size,
                                "surrogateescape");
}

bool convert_integer(PyObject *object, uint64_t *value, bool *is_negative) {
    PyObject *integer = PyNumber_Index(object);
    if (!integer)
        return false;
    int overflow;
    long long signed_value = PyLong_AsLongLongAndOverflow(integer, &overflow);
    *is_negative = !overflow && signed_value < 0;
    *value = overflow ? PyLong_AsUnsignedLongLong(integer) : (uint64_t)signed_value;
    Py_DECREF(integer);
    if (!overflow || !PyErr_Occurred())
        return true;
    PyErr_SetString(PyExc_OverflowError, "an integer key must fit in 64 bits; pass it as a str");
    return false;
}

const char **borrow_strings(PyObject *tuple) {
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0)
        return nullptr;
    char **strings = (char **)PyMem_Calloc((size_t)count + 1, sizeof *strings);
    if (!strings)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < count; i++)
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), &strings[i], nullptr) != 0) {
            PyMem_Free((void *)strings);
            return nullptr;
        }
    return (const char **)strings;
}

/* Filling small pages takes several times as long as the copy, so a large buffer asks for huge
 * ones. */
bool grow_buffer(byte_buffer *buffer, size_t extra_size) {
    enum { HUGE_PAGE_SIZE = 2 << 20 };
    size_t capacity = 2 * buffer->capacity + extra_size + 256;
    char *grown;
    if (capacity < HUGE_PAGE_SIZE) {
        grown = realloc(buffer->data, capacity);
    } else {
        capacity += -capacity % HUGE_PAGE_SIZE;
        if ((grown = aligned_alloc(HUGE_PAGE_SIZE, capacity))) {
            madvise(grown, capacity, MADV_HUGEPAGE);
            if (buffer->size)
                memcpy(grown, buffer->data, buffer->size);
            free(buffer->data);
        }
    }
    if (grown)
        *buffer = (byte_buffer){grown, buffer->size, capacity};
    return grown;
}

static int64_t get_time_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

/* Taking the GIL can mean waiting 5 ms for another thread, hence the interval. */
static bool run_signal_handlers(void *context) {
    released_gil *gil = context;
    if (get_time_ms() < gil->next_check_ms)
        return true;
    PyEval_RestoreThread(gil->thread_state);
    bool should_continue = PyErr_CheckSignals() == 0;
    gil->thread_state = PyEval_SaveThread();
    gil->next_check_ms = get_time_ms() + SIGNAL_CHECK_INTERVAL_MS;
    return should_continue;
}

riddle_column_options release_gil_for_column(released_gil *gil, unsigned threads) {
    *gil = (released_gil){PyEval_SaveThread(), get_time_ms() + SIGNAL_CHECK_INTERVAL_MS};
    return (riddle_column_options){.struct_size = sizeof(riddle_column_options),
                                   .threads = threads,
                                   .should_continue = run_signal_handlers,
                                   .context = gil};
}

void acquire_lock(PyThread_type_lock lock) {
    if (PyThread_acquire_lock(lock, NOWAIT_LOCK))
        return;
    PyThreadState *thread_state = PyEval_SaveThread();
    PyThread_acquire_lock(lock, WAIT_LOCK);
    PyEval_RestoreThread(thread_state);
}
