#include "column_type.h"

#include <stdatomic.h>

/* A consumer may release an export on any thread, even after the interpreter has exited, so the
 * exports count their own references. A result has at most one child, which has none. */
typedef struct {
    atomic_size_t reference_count;
    struct ArrowSchema schema;
    struct ArrowArray array;
} shared_result;

typedef struct {
    PyObject ob_base;
    shared_result *result;
} column_object;

static shared_result *retain_result(shared_result *result) {
    result->reference_count++;
    return result;
}

static void release_result(shared_result *result) {
    if (--result->reference_count)
        return;
    result->schema.release(&result->schema);
    result->array.release(&result->array);
    free(result);
}

/* Defines export_NAME, which makes a shallow copy of a result's schema or array, and the
 * destructor of its capsule. The two structs have fields of the same names. */
#define DEFINE_EXPORT(name, type, capsule_name)                                                    \
    typedef struct {                                                                               \
        shared_result *result;                                                                     \
        struct type child, *children[1];                                                           \
    } name##_export;                                                                               \
                                                                                                   \
    static void release_##name##_child(struct type *child) {                                       \
        release_result(child->private_data);                                                       \
        child->release = nullptr;                                                                  \
    }                                                                                              \
                                                                                                   \
    static void release_##name(struct type *copy) {                                                \
        name##_export *storage = copy->private_data;                                               \
        if (storage->child.release)                                                                \
            storage->child.release(&storage->child);                                               \
        release_result(storage->result);                                                           \
        free(storage);                                                                             \
        copy->release = nullptr;                                                                   \
    }                                                                                              \
                                                                                                   \
    static bool export_##name(shared_result *result, struct type *copy) {                          \
        name##_export *storage = malloc(sizeof *storage);                                          \
        if (!storage)                                                                              \
            return false;                                                                          \
        *storage =                                                                                 \
            (name##_export){.result = retain_result(result), .children = {&storage->child}};       \
        *copy = result->name;                                                                      \
        if (copy->n_children) {                                                                    \
            storage->child = *copy->children[0];                                                   \
            storage->child.release = release_##name##_child;                                       \
            storage->child.private_data = retain_result(result);                                   \
        }                                                                                          \
        copy->children = storage->children;                                                        \
        copy->release = release_##name;                                                            \
        copy->private_data = storage;                                                              \
        return true;                                                                               \
    }                                                                                              \
                                                                                                   \
    DEFINE_CAPSULE(name, type, capsule_name)

/* Defines create_NAME_capsule, for a struct that export_NAME fills. */
#define DEFINE_CAPSULE(name, type, capsule_name)                                                   \
    static void free_##name(struct type *copy) {                                                   \
        if (copy && copy->release)                                                                 \
            copy->release(copy);                                                                   \
        free(copy);                                                                                \
    }                                                                                              \
                                                                                                   \
    static void destroy_##name##_capsule(PyObject *capsule) {                                      \
        free_##name(PyCapsule_GetPointer(capsule, capsule_name));                                  \
    }                                                                                              \
                                                                                                   \
    static PyObject *create_##name##_capsule(shared_result *result) {                              \
        struct type *copy = calloc(1, sizeof *copy);                                               \
        if (!copy || !export_##name(result, copy)) {                                               \
            free(copy);                                                                            \
            return PyErr_NoMemory();                                                               \
        }                                                                                          \
        PyObject *capsule = PyCapsule_New(copy, capsule_name, destroy_##name##_capsule);           \
        if (!capsule)                                                                              \
            free_##name(copy);                                                                     \
        return capsule;                                                                            \
    }

DEFINE_EXPORT(schema, ArrowSchema, SCHEMA_CAPSULE)
DEFINE_EXPORT(array, ArrowArray, ARRAY_CAPSULE)

/* A stream of one chunk. */
typedef struct {
    shared_result *result;
    bool is_finished;
} stream_state;

static int get_stream_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    return export_schema(((stream_state *)stream->private_data)->result, schema) ? 0 : ENOMEM;
}

static int get_stream_chunk(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    stream_state *state = stream->private_data;
    *array = (struct ArrowArray){};
    if (!state->is_finished && !export_array(state->result, array))
        return ENOMEM;
    state->is_finished = true;
    return 0;
}

static const char *get_stream_error(struct ArrowArrayStream *) {
    return nullptr;
}

static void release_stream(struct ArrowArrayStream *stream) {
    release_result(((stream_state *)stream->private_data)->result);
    free(stream->private_data);
    stream->release = nullptr;
}

static bool export_stream(shared_result *result, struct ArrowArrayStream *stream) {
    stream_state *state = malloc(sizeof *state);
    if (!state)
        return false;
    *state = (stream_state){.result = retain_result(result)};
    *stream = (struct ArrowArrayStream){get_stream_schema, get_stream_chunk, get_stream_error,
                                        release_stream, state};
    return true;
}

DEFINE_CAPSULE(stream, ArrowArrayStream, STREAM_CAPSULE)

/* The protocol lets a producer ignore the schema that the consumer requests. */
static bool parse_requested_schema(PyObject *arguments, PyObject *keywords) {
    PyObject *requested_schema;
    return PyArg_ParseTupleAndKeywords(arguments, keywords, "|O",
                                       (char *[]){"requested_schema", nullptr}, &requested_schema);
}

static PyObject *column_export_array(column_object *self, PyObject *arguments, PyObject *keywords) {
    PyObject *schema =
        parse_requested_schema(arguments, keywords) ? create_schema_capsule(self->result) : nullptr;
    return schema ? Py_BuildValue("NN", schema, create_array_capsule(self->result)) : nullptr;
}

static PyObject *column_export_stream(column_object *self, PyObject *arguments,
                                      PyObject *keywords) {
    return parse_requested_schema(arguments, keywords) ? create_stream_capsule(self->result)
                                                       : nullptr;
}

/* Conversion to Python objects, for the types that riddle/column.h gives. */

static bool get_bit(const uint8_t *bitmap, int64_t index) {
    return bitmap[index / 8] >> index % 8 & 1;
}

static PyObject *convert_rows(const struct ArrowSchema *schema, const struct ArrowArray *array,
                              int64_t first_row, int64_t end_row);

// NOLINTNEXTLINE(misc-no-recursion): a result has at most one level of lists
static PyObject *convert_row(const struct ArrowSchema *schema, const struct ArrowArray *array,
                             int64_t row) {
    if (array->null_count && !get_bit(array->buffers[0], row))
        Py_RETURN_NONE;
    if (*schema->format == 'b')
        return PyBool_FromLong(get_bit(array->buffers[1], row));
    const int64_t *offsets = (const int64_t *)array->buffers[1] + row;
    if (array->n_children)
        return convert_rows(schema->children[0], array->children[0], offsets[0], offsets[1]);
    const char *text = (const char *)array->buffers[2] + offsets[0];
    return *schema->format == 'Z'
               ? PyBytes_FromStringAndSize(text, offsets[1] - offsets[0])
               : decode_text((riddle_bytes){text, (size_t)(offsets[1] - offsets[0])});
}

// NOLINTNEXTLINE(misc-no-recursion): a result has at most one level of lists
static PyObject *convert_rows(const struct ArrowSchema *schema, const struct ArrowArray *array,
                              int64_t first_row, int64_t end_row) {
    enum { ROWS_PER_SIGNAL_CHECK = 1 << 16 };
    /* The list grows as it is filled, since a signal handler could reach it through gc. */
    PyObject *rows = PyList_New(0);
    for (int64_t row = first_row; rows && row < end_row; row++) {
        /* A million new lists would start several collections, none of which can free them. */
        bool was_collecting = array->n_children && PyGC_Disable();
        PyObject *item = convert_row(schema, array, row);
        if (was_collecting)
            PyGC_Enable();
        if (!item || PyList_Append(rows, item) != 0 ||
            ((row + 1) % ROWS_PER_SIGNAL_CHECK == 0 && PyErr_CheckSignals() != 0))
            Py_CLEAR(rows);
        Py_XDECREF(item);
    }
    return rows;
}

static PyObject *column_to_list(column_object *self, PyObject *) {
    return convert_rows(&self->result->schema, &self->result->array, 0, self->result->array.length);
}

static PyObject *column_iterate(column_object *self) {
    PyObject *rows = column_to_list(self, nullptr);
    PyObject *iterator = rows ? PyObject_GetIter(rows) : nullptr;
    Py_XDECREF(rows);
    return iterator;
}

static Py_ssize_t column_get_length(column_object *self) {
    return self->result->array.length;
}

static PyObject *column_get_item(column_object *self, Py_ssize_t index) {
    if (index < 0 || index >= column_get_length(self))
        return PyErr_Format(PyExc_IndexError, "the column has only %zd rows",
                            column_get_length(self));
    return convert_row(&self->result->schema, &self->result->array, index);
}

static PyObject *column_represent(column_object *self) {
    enum { SHOWN_ROW_COUNT = 5 };
    Py_ssize_t row_count = column_get_length(self);
    PyObject *rows = convert_rows(&self->result->schema, &self->result->array, 0,
                                  Py_MIN(row_count, SHOWN_ROW_COUNT));
    PyObject *text = rows ? PyUnicode_FromFormat("<riddle.Column of length %zd: %R%s>", row_count,
                                                 rows, row_count > SHOWN_ROW_COUNT ? " ..." : "")
                          : nullptr;
    Py_XDECREF(rows);
    return text;
}

static void column_deallocate(column_object *self) {
    release_result(self->result);
    free_instance(self);
}

PyObject *wrap_result(struct ArrowSchema *schema, struct ArrowArray *array, bool as_list) {
    shared_result *result = malloc(sizeof *result);
    if (!result) {
        schema->release(schema);
        array->release(array);
        return PyErr_NoMemory();
    }
    *result = (shared_result){1, *schema, *array};
    PyObject *wrapped = as_list ? convert_rows(schema, array, 0, array->length)
                                : PyType_GenericAlloc(types.column, 0);
    if (wrapped && !as_list)
        ((column_object *)wrapped)->result = result;
    else
        release_result(result);
    return wrapped; // NOLINT(clang-analyzer-unix.Malloc): the analyzer ignores atomic counts
}

static PyMethodDef methods[] = {
    {"__arrow_c_array__", AS_METHOD(column_export_array), METH_VARARGS | METH_KEYWORDS,
     "__arrow_c_array__($self, /, requested_schema=None)\n--\n\n"
     "Export the column as an Arrow schema capsule and an array capsule."},
    {"__arrow_c_stream__", AS_METHOD(column_export_stream), METH_VARARGS | METH_KEYWORDS,
     "__arrow_c_stream__($self, /, requested_schema=None)\n--\n\n"
     "Export the column as an Arrow stream capsule with one chunk."},
    {"to_list", AS_METHOD(column_to_list), METH_NOARGS,
     "to_list($self, /)\n--\n\nReturn the rows as Python objects, with None for each null."},
    {},
};

PyType_Spec column_spec = {
    .name = "riddle.Column",
    .basicsize = sizeof(column_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){
        {Py_tp_doc, "The result of a call on an Arrow column.\n\n"
                    "pyarrow.array, polars.Series and pandas.Series.from_arrow take it as it is."},
        {Py_tp_dealloc, (void *)column_deallocate},
        {Py_tp_repr, (void *)column_represent},
        {Py_tp_iter, (void *)column_iterate},
        {Py_sq_length, (void *)column_get_length},
        {Py_sq_item, (void *)column_get_item},
        {Py_tp_methods, methods},
        {},
    }};
