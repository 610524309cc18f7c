/* riddle._core: converts between Python objects and the calls of Riddle's public API. It uses only
 * the limited API, so one build serves Python 3.11 and later. The package in ../riddle adds the
 * methods that need no C.
 *
 *   module                   the module's initialization
 *   list_type, bloom_type    the base classes of riddle.List and riddle.BloomFilter
 *   list_load, list_match    the methods of list_type that read files, and that match one text
 *   search_type              the iterator over matches in files
 *   list_index               a list's indexes, which are built on first use
 *   column_import            any column or iterable as a riddle_column
 *   column_type              riddle.Column, the result of a call on a column
 *   core                     arguments, exceptions and the GIL */
#ifndef RIDDLE_PYTHON_CORE_H
#define RIDDLE_PYTHON_CORE_H

/* Use no '#' in argument formats: built with the headers of Python 3.13, that fails in 3.11. */
#include <Python.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <riddle/column.h>

/* CPython's tables hold every function as a PyCFunction or a void pointer. */
#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* Types and other objects that are created when the module is, and never freed. */
typedef struct {
    PyObject *error, *warning, *call_interruptibly;
    PyTypeObject *list, *bloom, *column, *search, *match, *file_match, *entry, *source;
} module_types;

extern module_types types;

/* Frees an instance of a heap type, as the last step of its tp_dealloc. */
void free_instance(void *self);

/* Returns a struct sequence of `type`, and takes the references in `items`. If one of those is
 * nullptr, so is the result. */
PyObject *create_struct(PyTypeObject *type, size_t item_count, PyObject **items);

#define CREATE_STRUCT(type, ...)                                                                   \
    create_struct(type, sizeof((PyObject *[]){__VA_ARGS__}) / sizeof(PyObject *),                  \
                  (PyObject *[]){__VA_ARGS__})

/* Exceptions. The `raise` functions return nullptr. */

/* Returns the exception for `error`, or a riddle.InputWarning if its status is RIDDLE_OK. */
PyObject *create_exception(const riddle_error *error);

/* Leaves a pending exception in place: that of a signal handler which cancelled the call. */
void *raise_error(const riddle_error *error);

/* `path` may be nullptr. For RIDDLE_ERROR_SYSTEM, errno must be the cause. */
void *raise_status(riddle_status status, const char *path);

void *raise_type_error(const char *name, const char *expected, PyObject *actual);

/* Text */

/* Borrows the bytes of a str, as UTF-8, or of a bytes object. `name` is for the TypeError. */
bool borrow_text(PyObject *object, const char *name, riddle_bytes *text);

/* Decodes UTF-8. Other bytes become lone surrogates, as in os.fsdecode. */
PyObject *decode_text(riddle_bytes text);

/* Converts an integer from -2^63 to 2^64 - 1 to its two's complement. */
bool convert_integer(PyObject *object, uint64_t *value, bool *is_negative);

/* Borrows the strings of a tuple of bytes objects. The caller passes the result to PyMem_Free. */
const char **borrow_strings(PyObject *tuple);

/* A growable buffer that is usable without the GIL. */
typedef struct {
    char *data;
    size_t size, capacity;
} byte_buffer;

[[nodiscard]] bool grow_buffer(byte_buffer *buffer, size_t extra_size);

[[nodiscard]] static inline bool append_bytes(byte_buffer *buffer, const void *data, size_t size) {
    if (size >= buffer->capacity - buffer->size && !grow_buffer(buffer, size))
        return false;
    if (size)
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    return true;
}

/* The GIL */

enum { SIGNAL_CHECK_INTERVAL_MS = 50 };

typedef struct {
    PyThreadState *thread_state;
    int64_t next_check_ms;
} released_gil;

/* Releases the GIL, and returns options under which a column call runs Python's signal handlers,
 * and stops if one raises an exception. PyEval_RestoreThread takes the GIL again. */
riddle_column_options release_gil_for_column(released_gil *gil, unsigned threads);

/* Releases the GIL if it has to wait. */
void acquire_lock(PyThread_type_lock lock);

#endif
