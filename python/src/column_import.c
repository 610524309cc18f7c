#include "column_import.h"

#include <math.h>

#include "column_type.h"

void release_column(imported_column *imported) {
    /* A producer's release callback may run Python code. */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    struct ArrowArray *chunks = (struct ArrowArray *)imported->chunks.data;
    for (size_t i = 0; i < imported->chunks.size / sizeof *chunks; i++)
        if (chunks[i].release)
            chunks[i].release(&chunks[i]);
    if (imported->schema.release)
        imported->schema.release(&imported->schema);
    free(chunks);
    free(imported->validity.data);
    free(imported->rows.data);
    free(imported->text.data);
    *imported = (imported_column){};
    PyErr_Restore(type, value, traceback);
}

static bool append_or_raise(byte_buffer *buffer, const void *data, size_t size) {
    return append_bytes(buffer, data, size) || PyErr_NoMemory();
}

/* Arrow columns */

static bool raise_consumed(void) {
    PyErr_SetString(PyExc_ValueError, "the column's Arrow capsule has already been consumed");
    return false;
}

static bool import_array(imported_column *imported, PyObject *capsules) {
    if (!PyTuple_Check(capsules) || PyTuple_Size(capsules) != 2)
        return raise_type_error("the result of __arrow_c_array__", "two capsules", capsules);
    struct ArrowSchema *schema = PyCapsule_GetPointer(PyTuple_GetItem(capsules, 0), SCHEMA_CAPSULE);
    struct ArrowArray *array =
        schema ? PyCapsule_GetPointer(PyTuple_GetItem(capsules, 1), ARRAY_CAPSULE) : nullptr;
    if (!array)
        return false;
    if (!schema->release || !array->release)
        return raise_consumed();
    if (!append_or_raise(&imported->chunks, array, sizeof *array))
        return false;
    imported->schema = *schema;
    schema->release = nullptr;
    array->release = nullptr;
    return true;
}

/* The stream's callbacks run without the GIL: a query engine may need it on other threads. */
static bool read_stream(imported_column *imported, struct ArrowArrayStream *stream) {
    PyThreadState *thread_state = PyEval_SaveThread();
    int error_number = stream->get_schema(stream, &imported->schema);
    PyEval_RestoreThread(thread_state);
    while (error_number == 0) {
        struct ArrowArray chunk = {};
        thread_state = PyEval_SaveThread();
        error_number = stream->get_next(stream, &chunk);
        PyEval_RestoreThread(thread_state);
        if (error_number != 0)
            break;
        if (!chunk.release)
            return true;
        if (!append_bytes(&imported->chunks, &chunk, sizeof chunk)) {
            chunk.release(&chunk);
            return PyErr_NoMemory();
        }
        if (PyErr_CheckSignals() != 0)
            return false;
    }
    const char *message = stream->get_last_error(stream);
    PyErr_Format(types.error, "the column's Arrow stream failed: %s",
                 message ? message : strerror(error_number));
    return false;
}

static bool import_stream(imported_column *imported, PyObject *capsule) {
    struct ArrowArrayStream *exported = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    if (!exported)
        return false;
    if (!exported->release)
        return raise_consumed();
    struct ArrowArrayStream stream = *exported;
    exported->release = nullptr;
    bool is_read = read_stream(imported, &stream);
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    stream.release(&stream);
    PyErr_Restore(type, value, traceback);
    return is_read;
}

/* Returns false without an exception if `object` is no Arrow column. */
static bool import_arrow(imported_column *imported, PyObject *object) {
    bool has_array = PyObject_HasAttrString(object, "__arrow_c_array__");
    if (!has_array && !PyObject_HasAttrString(object, "__arrow_c_stream__"))
        return false;
    PyObject *exported = PyObject_CallMethod(
        object, has_array ? "__arrow_c_array__" : "__arrow_c_stream__", nullptr);
    /* pandas has the method even where it lacks pyarrow. */
    if (!exported && PyErr_ExceptionMatches(PyExc_ImportError))
        PyErr_Clear();
    imported->is_arrow = exported && (has_array ? import_array : import_stream)(imported, exported);
    Py_XDECREF(exported);
    return imported->is_arrow;
}

/* Other iterables */

typedef enum { ITEM_NULL, ITEM_STR, ITEM_BYTES, ITEM_INTEGER, ITEM_OTHER } item_type;

typedef struct {
    imported_column *imported;
    const char *name;
    item_type type; /* of the first item that is not null */
    int64_t row_count, null_count;
    bool has_negative_integer, has_unsigned_integer; /* the latter is one above INT64_MAX */
} array_builder;

/* NumPy and pandas mark a missing value with NaN or pandas.NA. */
static bool is_missing(PyObject *item) {
    if (item == Py_None || PyFloat_Check(item))
        return item == Py_None || isnan(PyFloat_AsDouble(item));
    PyObject *type_name = PyType_GetName(Py_TYPE(item));
    bool is_pandas_na = type_name && PyUnicode_CompareWithASCIIString(type_name, "NAType") == 0;
    Py_XDECREF(type_name);
    return is_pandas_na;
}

static item_type get_item_type(PyObject *item) {
    return PyUnicode_CheckExact(item) || PyUnicode_Check(item) ? ITEM_STR
           : PyBytes_Check(item)                               ? ITEM_BYTES
           : PyIndex_Check(item)                               ? ITEM_INTEGER
           : is_missing(item)                                  ? ITEM_NULL
                                                               : ITEM_OTHER;
}

static bool reject_item(const array_builder *builder, PyObject *item) {
    static const char *const EXPECTED[] = {[ITEM_NULL] = "str, bytes, int or None",
                                           [ITEM_STR] = "str like the items before it",
                                           [ITEM_BYTES] = "bytes like the items before it",
                                           [ITEM_INTEGER] = "int like the items before it"};
    char name[64];
    snprintf(name, sizeof name, "%s[%lld]", builder->name, (long long)builder->row_count);
    return raise_type_error(name, EXPECTED[builder->type], item);
}

/* Sets `*row` to the item's integer, or to the end of its text. */
static bool convert_item(array_builder *builder, PyObject *item, item_type type, uint64_t *row) {
    byte_buffer *texts = &builder->imported->text;
    riddle_bytes text = {};
    bool is_negative;
    if (type != ITEM_INTEGER) {
        if (type != ITEM_NULL && !borrow_text(item, builder->name, &text))
            return false;
        *row = texts->size + text.size;
        return append_or_raise(texts, text.data, text.size);
    }
    if (!convert_integer(item, row, &is_negative))
        return false;
    builder->has_negative_integer |= is_negative;
    builder->has_unsigned_integer |= !is_negative && *row > INT64_MAX;
    if (!builder->has_negative_integer || !builder->has_unsigned_integer)
        return true;
    PyErr_Format(PyExc_OverflowError, "the integers of %s fit neither int64 nor uint64",
                 builder->name);
    return false;
}

static bool append_item(array_builder *builder, PyObject *item) {
    imported_column *imported = builder->imported;
    item_type type = get_item_type(item);
    if (type == ITEM_OTHER ||
        (type != ITEM_NULL && builder->type != ITEM_NULL && type != builder->type))
        return reject_item(builder, item);
    builder->type = type == ITEM_NULL ? builder->type : type;
    uint64_t row;
    if (!convert_item(builder, item, type, &row) ||
        !append_or_raise(&imported->rows, &row, sizeof row) ||
        (builder->row_count % 8 == 0 && !append_or_raise(&imported->validity, "", 1)))
        return false;
    ((uint8_t *)imported->validity.data)[builder->row_count / 8] |=
        (uint8_t)((type != ITEM_NULL) << builder->row_count % 8);
    builder->null_count += type == ITEM_NULL;
    builder->row_count++;
    return true;
}

static bool finish_array(const array_builder *builder) {
    imported_column *imported = builder->imported;
    bool has_integers = builder->type == ITEM_INTEGER;
    imported->schema.format = has_integers ? (builder->has_unsigned_integer ? "L" : "l")
                              : builder->type == ITEM_BYTES ? "Z"
                                                            : "U";
    imported->buffers[0] = imported->validity.data;
    /* Only offsets start with a 0. */
    imported->buffers[1] = imported->rows.data + (has_integers ? sizeof(uint64_t) : 0);
    imported->buffers[2] = imported->text.data;
    struct ArrowArray array = {.length = builder->row_count,
                               .null_count = builder->null_count,
                               .n_buffers = has_integers ? 2 : 3,
                               .buffers = imported->buffers};
    return append_or_raise(&imported->chunks, &array, sizeof array);
}

static bool import_iterable(imported_column *imported, PyObject *object, const char *name) {
    enum { ROWS_PER_SIGNAL_CHECK = 1 << 16 };
    /* One string would be taken for a column of its characters. */
    if (PyUnicode_Check(object) || PyBytes_Check(object) || PyByteArray_Check(object) ||
        (!PyType_GetSlot(Py_TYPE(object), Py_tp_iter) && !PySequence_Check(object)))
        return raise_type_error(name, "an Arrow column or an iterable of values", object);
    PyObject *iterator = PyObject_GetIter(object);
    array_builder builder = {.imported = imported, .name = name};
    bool is_ok = iterator && append_or_raise(&imported->rows, &(uint64_t){0}, sizeof(uint64_t));
    for (PyObject *item; is_ok && (item = PyIter_Next(iterator));) {
        is_ok = append_item(&builder, item) &&
                (builder.row_count % ROWS_PER_SIGNAL_CHECK != 0 || PyErr_CheckSignals() == 0);
        Py_DECREF(item);
    }
    Py_XDECREF(iterator);
    return !PyErr_Occurred() && finish_array(&builder);
}

bool import_column(imported_column *imported, PyObject *object, const char *name) {
    *imported = (imported_column){};
    if (!import_arrow(imported, object) &&
        (PyErr_Occurred() || !import_iterable(imported, object, name))) {
        release_column(imported);
        return false;
    }
    imported->column =
        (riddle_column){&imported->schema, (struct ArrowArray *)imported->chunks.data,
                        imported->chunks.size / sizeof(struct ArrowArray)};
    return true;
}
