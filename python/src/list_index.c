#include "list_index.h"

list_object *allocate_list(PyTypeObject *type, unsigned threads) {
    list_object *self = (list_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return nullptr;
    self->threads = threads;
    if ((self->lock = PyThread_allocate_lock()))
        return self;
    Py_DECREF((PyObject *)self);
    return (list_object *)PyErr_NoMemory();
}

void deallocate_list(list_object *self) {
    for (size_t i = 0; i <= RIDDLE_WHOLE_LINE; i++)
        riddle_set_scanner_free(self->idle_scanners[i]);
    for (list_use use = 0; use < USE_COUNT; use++)
        if (use == USE_BOTH || self->sets[use] != self->sets[USE_BOTH])
            riddle_list_set_free(self->sets[use]);
    if (self->owns_entries)
        riddle_list_free(self->entries);
    if (self->lock)
        PyThread_free_lock(self->lock);
    Py_XDECREF((PyObject *)self->exceptions);
    free_instance(self);
}

/* These three run with the lock, and without the GIL. */

static riddle_status copy_list(const list_object *self, riddle_list **copy) {
    *copy = nullptr;
    riddle_status status =
        self->entries ? riddle_list_new(copy, &self->options) : RIDDLE_ERROR_MEMORY;
    if (status == RIDDLE_OK && (status = riddle_list_add_list(*copy, self->entries)) != RIDDLE_OK) {
        riddle_list_free(*copy);
        *copy = nullptr;
    }
    return status;
}

static riddle_status add_exceptions(const list_object *self, riddle_list_use use,
                                    riddle_list_set *set) {
    riddle_list *copy;
    PyThread_acquire_lock(self->exceptions->lock, WAIT_LOCK);
    riddle_status status = copy_list(self->exceptions, &copy);
    PyThread_release_lock(self->exceptions->lock);
    use.ignore_case = self->options.ignore_case;
    use.forgets_case = true;
    if (status == RIDDLE_OK && (status = riddle_list_prepare(copy, &use)) == RIDDLE_OK)
        return riddle_list_set_add_exceptions(set, copy, nullptr);
    riddle_list_free(copy);
    return status;
}

static riddle_status build_set(list_object *self, const riddle_list_use *use,
                               riddle_list_set **set) {
    riddle_list *list = self->entries;
    bool is_original = self->owns_entries;
    riddle_status status = riddle_list_set_new(set);
    if (status != RIDDLE_OK || (!is_original && (status = copy_list(self, &list)) != RIDDLE_OK))
        return status;
    self->owns_entries = false;
    if ((status = riddle_list_prepare(list, use)) == RIDDLE_OK)
        status = riddle_list_set_add(*set, list, nullptr);
    else
        riddle_list_free(list);
    if (status == RIDDLE_OK && self->exceptions)
        status = add_exceptions(self, *use, *set);
    /* The entries are lost, so every later use fails too. */
    if (status != RIDDLE_OK && is_original)
        self->entries = nullptr;
    return status;
}

static const riddle_list_set *prepare_set(list_object *self, list_use use) {
    acquire_lock(self->lock);
    riddle_status status = RIDDLE_OK;
    if (!self->sets[use]) {
        bool is_for_both = use == USE_BOTH || self->options.kind != RIDDLE_KIND_TEXT;
        riddle_list_use uses = {.many_keys = is_for_both || use == USE_KEYS,
                                .scans = is_for_both || use == USE_SCANS,
                                .utf8 = true,
                                .threads = self->threads};
        riddle_list_set *set;
        PyThreadState *thread_state = PyEval_SaveThread();
        status = build_set(self, &uses, &set);
        PyEval_RestoreThread(thread_state);
        if (status != RIDDLE_OK)
            riddle_list_set_free(set);
        for (list_use served = 0; status == RIDDLE_OK && served < USE_COUNT; served++)
            if (!self->sets[served] && (is_for_both || served == use))
                self->sets[served] = set;
    }
    PyThread_release_lock(self->lock);
    return status == RIDDLE_OK ? self->sets[use] : raise_status(status, nullptr);
}

/* Whether the build may take tens of milliseconds. One pattern or sequence may be huge. */
static bool is_slow_to_build(const list_object *self, list_use use) {
    riddle_kind kind = self->options.kind;
    bool is_key_table = kind == RIDDLE_KIND_TEXT && use == USE_KEYS && !self->options.ignore_case;
    return self->exceptions || kind == RIDDLE_KIND_GLOB || kind == RIDDLE_KIND_DNA ||
           kind == RIDDLE_KIND_PASSAGE || self->added_count >= (is_key_table ? 4'000'000 : 100'000);
}

static PyObject *call_prepare_set(list_object *self, PyObject *use) {
    return prepare_set(self, (list_use)PyLong_AsLong(use)) ? Py_NewRef(Py_None) : nullptr;
}

const riddle_list_set *get_prepared_set(list_object *self, list_use use) {
    static PyMethodDef definition = {"prepare", AS_METHOD(call_prepare_set), METH_O, nullptr};
    if (self->sets[use])
        return self->sets[use];
    if (!is_slow_to_build(self, use))
        return prepare_set(self, use);
    PyObject *result = PyObject_CallFunction(
        types.call_interruptibly, "Ni", PyCFunction_New(&definition, (PyObject *)self), (int)use);
    Py_XDECREF(result);
    return result ? self->sets[use] : nullptr;
}

riddle_list *copy_entries(list_object *self) {
    riddle_list *copy;
    acquire_lock(self->lock);
    bool has_several_lists = !self->entries && self->sets[USE_KEYS];
    PyThreadState *thread_state = PyEval_SaveThread();
    riddle_status status = copy_list(self, &copy);
    PyThread_release_lock(self->lock);
    PyEval_RestoreThread(thread_state);
    if (has_several_lists)
        PyErr_SetString(types.error, "one file cannot hold these lists, because one is a Bloom "
                                     "filter or they fold case differently; load them separately");
    else if (status != RIDDLE_OK)
        raise_status(status, nullptr);
    return copy;
}

PyObject *convert_label(const list_object *self, riddle_bytes label) {
    return label.size || self->has_empty_labels ? decode_text(label) : Py_NewRef(Py_None);
}

bool convert_entry(const list_object *self, const riddle_list_set *set, size_t entry_id,
                   PyObject **text, PyObject **label) {
    riddle_set_entry found;
    riddle_error error;
    if (riddle_list_set_get_entry(set, entry_id, &found, &error) != RIDDLE_OK)
        return raise_error(&error);
    *text = found.is_approximate ? Py_NewRef(Py_None) : decode_text(found.entry.text);
    *label = *text ? convert_label(self, found.entry.label) : nullptr;
    if (!*label)
        Py_XDECREF(*text);
    return *label;
}
