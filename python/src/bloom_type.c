/* The base class of riddle.BloomFilter. */
#include "column_import.h"
#include "column_type.h"
#include "specs.h"

typedef struct {
    PyObject ob_base;
    riddle_bloom *bloom;
    PyThread_type_lock lock;   /* held during every use of `bloom` */
    unsigned long lock_holder; /* a thread's ID, or 0; the GIL guards it */
} bloom_object;

/* A signal handler can run during a call on a column, and would otherwise deadlock here. */
static bool lock_filter(bloom_object *self) {
    unsigned long thread_id = PyThread_get_thread_ident();
    if (self->lock_holder == thread_id)
        return PyErr_Format(PyExc_RuntimeError, "reentrant call on a BloomFilter");
    acquire_lock(self->lock);
    self->lock_holder = thread_id;
    return true;
}

static void unlock_filter(bloom_object *self) {
    self->lock_holder = 0;
    PyThread_release_lock(self->lock);
}

static void bloom_deallocate(bloom_object *self) {
    riddle_bloom_free(self->bloom);
    if (self->lock)
        PyThread_free_lock(self->lock);
    free_instance(self);
}

/* Takes ownership of `bloom`. */
static PyObject *wrap_filter(PyTypeObject *type, riddle_bloom *bloom) {
    bloom_object *self = (bloom_object *)PyType_GenericAlloc(type, 0);
    if (!self) {
        riddle_bloom_free(bloom);
        return nullptr;
    }
    self->bloom = bloom;
    if ((self->lock = PyThread_allocate_lock()))
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return PyErr_NoMemory();
}

static PyObject *bloom_create(PyTypeObject *type, PyObject *arguments) {
    unsigned long long capacity, seed;
    int use_seed;
    riddle_bloom_options options = {};
    if (!PyArg_ParseTuple(arguments, "KdpK", &capacity, &options.rate, &use_seed, &seed))
        return nullptr;
    options.capacity = capacity;
    options.use_seed = use_seed;
    options.seed = seed;
    riddle_bloom *bloom;
    riddle_status status = riddle_bloom_new(&bloom, &options);
    if (status == RIDDLE_ERROR_ARGUMENT)
        return PyErr_Format(PyExc_ValueError,
                            "no filter has capacity=%llu and rate=%R: rate must be from 1e-12 to "
                            "0.5, and the filter at most 1 TiB",
                            capacity, PyTuple_GetItem(arguments, 1));
    return status == RIDDLE_OK ? wrap_filter(type, bloom) : raise_status(status, nullptr);
}

static PyObject *bloom_load_file(PyTypeObject *type, PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return nullptr;
    riddle_bloom *bloom;
    PyThreadState *thread_state = PyEval_SaveThread();
    riddle_status status = riddle_bloom_load_file(&bloom, path);
    PyEval_RestoreThread(thread_state);
    if (status == RIDDLE_ERROR_FORMAT) {
        riddle_error error = {.status = status,
                              .message = "not a saved BloomFilter; List.load reads the output of "
                                         "`riddle build --bloom`"};
        snprintf(error.path, sizeof error.path, "%s", path);
        return raise_error(&error);
    }
    return status == RIDDLE_OK ? wrap_filter(type, bloom) : raise_status(status, path);
}

static PyObject *bloom_deserialize(PyTypeObject *type, PyObject *saved_object) {
    riddle_bytes saved;
    if (!borrow_text(saved_object, "saved", &saved))
        return nullptr;
    riddle_bloom *bloom;
    PyThreadState *thread_state = PyEval_SaveThread();
    riddle_status status = riddle_bloom_load(&bloom, saved);
    PyEval_RestoreThread(thread_state);
    return status == RIDDLE_OK ? wrap_filter(type, bloom) : raise_status(status, nullptr);
}

static PyObject *bloom_save_file(bloom_object *self, PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path) || !lock_filter(self))
        return nullptr;
    PyThreadState *thread_state = PyEval_SaveThread();
    riddle_status status = riddle_bloom_save_file(self->bloom, path);
    PyEval_RestoreThread(thread_state);
    unlock_filter(self);
    return status == RIDDLE_OK ? Py_NewRef(Py_None) : raise_status(status, path);
}

static PyObject *bloom_serialize(bloom_object *self, PyObject *) {
    if (!lock_filter(self))
        return nullptr;
    PyObject *saved =
        PyBytes_FromStringAndSize(nullptr, (Py_ssize_t)riddle_bloom_saved_size(self->bloom));
    if (saved) {
        char *data = PyBytes_AsString(saved);
        PyThreadState *thread_state = PyEval_SaveThread();
        riddle_bloom_save(self->bloom, data);
        PyEval_RestoreThread(thread_state);
    }
    unlock_filter(self);
    return saved;
}

typedef struct {
    bool is_integer;
    uint64_t integer;
    riddle_bytes text;
} filter_key;

static bool convert_key(PyObject *object, filter_key *key) {
    key->is_integer = PyIndex_Check(object);
    return key->is_integer ? convert_integer(object, &key->integer, &(bool){})
                           : borrow_text(object, "key", &key->text);
}

static PyObject *bloom_add(bloom_object *self, PyObject *key_object) {
    filter_key key;
    if (!convert_key(key_object, &key) || !lock_filter(self))
        return nullptr;
    bool is_new;
    riddle_status status = key.is_integer ? riddle_bloom_add_u64(self->bloom, key.integer, &is_new)
                                          : riddle_bloom_add_bytes(self->bloom, key.text, &is_new);
    unlock_filter(self);
    return status == RIDDLE_OK ? PyBool_FromLong(is_new) : raise_status(status, nullptr);
}

static int bloom_contains(bloom_object *self, PyObject *key_object) {
    filter_key key;
    if (key_object == Py_None)
        return false;
    if (!convert_key(key_object, &key) || !lock_filter(self))
        return -1;
    bool is_member = key.is_integer ? riddle_bloom_has_u64(self->bloom, key.integer)
                                    : riddle_bloom_has_bytes(self->bloom, key.text);
    unlock_filter(self);
    return is_member;
}

static PyObject *apply_to_column(bloom_object *self, PyObject *values, bool adds) {
    imported_column input;
    if (!import_column(&input, values, "column"))
        return nullptr;
    PyObject *result = nullptr;
    if (lock_filter(self)) {
        released_gil gil;
        riddle_column_options options = release_gil_for_column(&gil, 0);
        struct ArrowSchema schema;
        struct ArrowArray array;
        riddle_error error;
        riddle_status status =
            adds ? riddle_bloom_add_column(self->bloom, &input.column, &options, &error)
                 : riddle_bloom_has_column(self->bloom, &input.column, &options, &schema, &array,
                                           &error);
        PyEval_RestoreThread(gil.thread_state);
        unlock_filter(self);
        result = status != RIDDLE_OK ? raise_error(&error)
                 : adds              ? Py_NewRef(Py_None)
                                     : wrap_result(&schema, &array, !input.is_arrow);
    }
    release_column(&input);
    return result;
}

static PyObject *bloom_update(bloom_object *self, PyObject *values) {
    return apply_to_column(self, values, true);
}

static PyObject *bloom_isin(bloom_object *self, PyObject *values) {
    return apply_to_column(self, values, false);
}

/* Returns the fields of riddle.BloomStatistics. */
static PyObject *bloom_measure(bloom_object *self, PyObject *) {
    if (!lock_filter(self))
        return nullptr;
    PyThreadState *thread_state = PyEval_SaveThread();
    riddle_bloom_statistics statistics = riddle_bloom_measure(self->bloom);
    PyEval_RestoreThread(thread_state);
    unlock_filter(self);
    return Py_BuildValue("nndd", (Py_ssize_t)statistics.capacity, (Py_ssize_t)statistics.bytes,
                         statistics.estimated_count, statistics.rate);
}

static PyMethodDef methods[] = {
    {"add", AS_METHOD(bloom_add), METH_O,
     "add($self, key, /)\n--\n\n"
     "Add a str, bytes or int. Return True if key was not in the filter before."},
    {"update", AS_METHOD(bloom_update), METH_O,
     "update($self, column, /)\n--\n\nAdd each value of a column or iterable that is not null."},
    {"isin", AS_METHOD(bloom_isin), METH_O,
     "isin($self, column, /)\n--\n\nReturn whether each value is probably in the filter."},
    /* The package calls these, with every argument in place. _core.pyi names the arguments. */
    {"_create", AS_METHOD(bloom_create), METH_VARARGS | METH_CLASS, nullptr},
    {"_load_file", AS_METHOD(bloom_load_file), METH_VARARGS | METH_CLASS, nullptr},
    {"_deserialize", AS_METHOD(bloom_deserialize), METH_O | METH_CLASS, nullptr},
    {"_save_file", AS_METHOD(bloom_save_file), METH_VARARGS, nullptr},
    {"_serialize", AS_METHOD(bloom_serialize), METH_NOARGS, nullptr},
    {"_measure", AS_METHOD(bloom_measure), METH_NOARGS, nullptr},
    {},
};

PyType_Spec bloom_spec = {.name = "riddle._core.BloomFilter",
                          .basicsize = sizeof(bloom_object),
                          .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE |
                                   Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
                          .slots = (PyType_Slot[]){
                              {Py_tp_dealloc, (void *)bloom_deallocate},
                              {Py_sq_contains, (void *)bloom_contains},
                              {Py_tp_methods, methods},
                              {},
                          }};
