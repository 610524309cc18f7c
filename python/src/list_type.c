/* The base class of riddle.List: its table of methods, and those for columns and properties. */
#include "column_import.h"
#include "column_type.h"
#include "list_methods.h"
#include "specs.h"

static PyObject *list_apply(list_object *self, PyObject *arguments) {
    PyObject *values, *replacement_object;
    int operation, whole_words, overlapping, masks;
    riddle_bytes replacement;
    imported_column input;
    if (!PyArg_ParseTuple(arguments, "iOppOp", &operation, &values, &whole_words, &overlapping,
                          &replacement_object, &masks) ||
        (replacement_object != Py_None &&
         !borrow_text(replacement_object, "replacement", &replacement)) ||
        !import_column(&input, values, "column"))
        return nullptr;
    bool finds_keys = operation == RIDDLE_COLUMN_IS_LISTED || operation == RIDDLE_COLUMN_GET_LABELS;
    const riddle_list_set *set = get_prepared_set(self, finds_keys ? USE_KEYS : USE_SCANS);
    PyObject *result = nullptr;
    if (set) {
        released_gil gil;
        riddle_column_options options = release_gil_for_column(&gil, self->threads);
        options.boundary = whole_words ? RIDDLE_WHOLE_WORD : RIDDLE_ANYWHERE;
        options.extracts_overlapping = overlapping;
        options.replacement = replacement_object != Py_None ? &replacement : nullptr;
        options.masks = masks;
        options.has_empty_labels = self->has_empty_labels;
        struct ArrowSchema schema;
        struct ArrowArray array;
        riddle_error error;
        riddle_status status =
            riddle_list_set_apply(set, (riddle_column_operation)operation, &input.column, &options,
                                  &schema, &array, &error);
        PyEval_RestoreThread(gil.thread_state);
        result = status == RIDDLE_OK ? wrap_result(&schema, &array, !input.is_arrow)
                                     : raise_error(&error);
    }
    release_column(&input);
    return result;
}

/* Preparing finds the duplicates, whatever the use. */
static const riddle_list_set *get_any_set(list_object *self) {
    return get_prepared_set(self, self->sets[USE_SCANS] ? USE_SCANS : USE_KEYS);
}

static PyObject *list_get_entry_texts(list_object *self, PyObject *arguments) {
    Py_ssize_t first_id, count;
    const riddle_list_set *set =
        PyArg_ParseTuple(arguments, "nn", &first_id, &count) ? get_any_set(self) : nullptr;
    PyObject *texts = set ? PyList_New(0) : nullptr;
    for (Py_ssize_t i = 0; texts && i < count; i++) {
        riddle_set_entry found;
        riddle_error error;
        PyObject *text = nullptr;
        if (riddle_list_set_get_entry(set, (size_t)first_id + (size_t)i, &found, &error) !=
            RIDDLE_OK)
            raise_error(&error);
        else if (found.is_approximate)
            raise_status(RIDDLE_ERROR_FILTER, found.list_name);
        else if (found.entry.is_repeat)
            continue;
        else
            text = decode_text(found.entry.text);
        if (!text || PyList_Append(texts, text) != 0)
            Py_CLEAR(texts);
        Py_XDECREF(text);
    }
    return texts;
}

/* Returns (the number of entry IDs, the number of distinct entries). */
static PyObject *list_count_entries(list_object *self, PyObject *) {
    const riddle_list_set *set = get_any_set(self);
    if (!set)
        return nullptr;
    PyThreadState *thread_state = PyEval_SaveThread();
    size_t id_count = riddle_list_set_describe(set).entry_count;
    uint64_t entry_count = 0;
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        entry_count += riddle_list_set_count_entries(set, type);
    riddle_status status = RIDDLE_OK;
    riddle_error error;
    for (size_t entry_id = 0; entry_id < id_count && status == RIDDLE_OK; entry_id++) {
        riddle_set_entry found;
        status = riddle_list_set_get_entry(set, entry_id, &found, &error);
        entry_count -= status == RIDDLE_OK && found.entry.is_repeat;
    }
    PyEval_RestoreThread(thread_state);
    return status == RIDDLE_OK ? Py_BuildValue("nn", (Py_ssize_t)id_count, (Py_ssize_t)entry_count)
                               : raise_error(&error);
}

static PyObject *list_get_kind(list_object *self, void *) {
    return PyUnicode_FromString(riddle_kind_get_name(self->options.kind));
}

static PyObject *list_get_ignore_case(list_object *self, void *) {
    return PyBool_FromLong(self->options.ignore_case);
}

static PyObject *list_get_has_empty_labels(list_object *self, void *) {
    return PyBool_FromLong(self->has_empty_labels);
}

/* Only a list from a file can be a Bloom filter, and such a list is prepared from the start. */
static PyObject *list_get_false_positive_rate(list_object *self, void *) {
    const riddle_list_set *set = self->sets[USE_KEYS];
    return PyFloat_FromDouble(set ? riddle_list_set_describe(set).filter_rate : 0);
}

static PyMethodDef methods[] = {
    {"lookup", AS_METHOD(list_lookup), METH_O,
     "lookup($self, key, /)\n--\n\n"
     "Return the Entry that equals key or, for a domain or address, the narrowest that covers\n"
     "it. Return None if key is not listed."},
    {"find_all", AS_METHOD(list_find_all), METH_FASTCALL | METH_KEYWORDS,
     "find_all($self, text, /, *, whole_words=False, overlapping=False)\n--\n\n"
     "Return a Match for each leftmost-longest match in text, which is a str or bytes.\n\n"
     "With whole_words, no letter, digit or '_' may be next to a match. With overlapping, return\n"
     "all matches, ordered by their end and then longest first."},
    /* The package calls these, with every argument in place. _core.pyi names the arguments. */
    {"_build", AS_METHOD(list_build), METH_VARARGS | METH_CLASS, nullptr},
    {"_load", AS_METHOD(list_load), METH_VARARGS | METH_CLASS, nullptr},
    {"_save", AS_METHOD(list_save), METH_VARARGS, nullptr},
    {"_get_file", AS_METHOD(list_get_file), METH_NOARGS, nullptr},
    {"_apply", AS_METHOD(list_apply), METH_VARARGS, nullptr},
    {"_collect_warnings", AS_METHOD(list_collect_warnings), METH_NOARGS, nullptr},
    {"_search", AS_METHOD(list_search), METH_VARARGS, nullptr},
    {"_get_entry_texts", AS_METHOD(list_get_entry_texts), METH_VARARGS, nullptr},
    {"_count_entries", AS_METHOD(list_count_entries), METH_NOARGS, nullptr},
    {},
};

static PyGetSetDef properties[] = {
    {.name = "kind", .get = (getter)list_get_kind, .doc = "The kind of the entries, such as 'ip'."},
    {.name = "ignore_case",
     .get = (getter)list_get_ignore_case,
     .doc = "Whether text entries match in any case."},
    {.name = "false_positive_rate",
     .get = (getter)list_get_false_positive_rate,
     .doc = "0.0, unless the list was compiled as a Bloom filter."},
    {.name = "_has_empty_labels", .get = (getter)list_get_has_empty_labels},
    {},
};

PyType_Spec list_spec = {.name = "riddle._core.List",
                         .basicsize = sizeof(list_object),
                         .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE |
                                  Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
                         .slots = (PyType_Slot[]){
                             {Py_tp_dealloc, (void *)deallocate_list},
                             {Py_sq_contains, (void *)list_contains},
                             {Py_tp_methods, methods},
                             {Py_tp_getset, properties},
                             {},
                         }};
