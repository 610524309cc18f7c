/* Looks up one key, or scans one text. Programs call these in loops, so they avoid allocations. */
#include <inttypes.h>

#include "list_methods.h"

/* A shorter text is scanned in less time than it takes to get the GIL back. */
enum { MIN_SIZE_TO_RELEASE_GIL = 32 << 10 };

typedef struct {
    const riddle_list_set *set;
    riddle_bytes key;
    uint32_t entry_id;
    char digits[24]; /* holds `key` for an integer */
} key_lookup;

static bool convert_key(const list_object *self, PyObject *key, key_lookup *lookup) {
    if (!PyIndex_Check(key) || self->options.kind != RIDDLE_KIND_TEXT)
        return borrow_text(key, "key", &lookup->key);
    uint64_t value;
    bool is_negative;
    if (!convert_integer(key, &value, &is_negative))
        return false;
    int size = snprintf(lookup->digits, sizeof lookup->digits, "%s%" PRIu64, is_negative ? "-" : "",
                        is_negative ? -value : value);
    lookup->key = (riddle_bytes){lookup->digits, (size_t)size};
    return true;
}

static bool find_key(list_object *self, PyObject *key, key_lookup *lookup) {
    riddle_error error;
    lookup->entry_id = RIDDLE_NOT_LISTED;
    if (key == Py_None)
        return true;
    return convert_key(self, key, lookup) && (lookup->set = get_prepared_set(self, USE_KEYS)) &&
           (riddle_list_set_find_many(lookup->set, &lookup->key, 1, &lookup->entry_id, nullptr,
                                      &error) == RIDDLE_OK ||
            raise_error(&error));
}

int list_contains(list_object *self, PyObject *key) {
    key_lookup lookup;
    return find_key(self, key, &lookup) ? riddle_is_listed(lookup.entry_id) : -1;
}

static PyObject *convert_attributes(const riddle_entry_source *source) {
    PyObject *attributes = PyDict_New();
    for (size_t i = 0; attributes && i < source->attribute_count; i++) {
        PyObject *name = decode_text(source->attributes[i].name);
        PyObject *value = name ? decode_text(source->attributes[i].value) : nullptr;
        if (!value || PyDict_SetItem(attributes, name, value) != 0)
            Py_CLEAR(attributes);
        Py_XDECREF(name);
        Py_XDECREF(value);
    }
    return attributes;
}

typedef struct {
    const list_object *list;
    PyObject *sources;
} source_collector;

static bool collect_source(void *context, const riddle_entry_source *source) {
    source_collector *collector = context;
    PyObject *name = source->name.size ? decode_text(source->name) : Py_NewRef(Py_None);
    PyObject *entry = name ? decode_text(source->entry) : nullptr;
    PyObject *label = entry ? convert_label(collector->list, source->label) : nullptr;
    PyObject *attributes = label ? convert_attributes(source) : nullptr;
    PyObject *item = CREATE_STRUCT(types.source, name, entry, label, attributes);
    if (!item || PyList_Append(collector->sources, item) != 0)
        Py_CLEAR(collector->sources);
    Py_XDECREF(item);
    return collector->sources;
}

static PyObject *collect_sources(const list_object *self, const key_lookup *lookup) {
    riddle_error error;
    source_collector collector = {self, PyList_New(0)};
    if (collector.sources &&
        riddle_list_set_visit_sources(lookup->set, lookup->entry_id, lookup->key, collect_source,
                                      &collector, &error) != RIDDLE_OK) {
        Py_XDECREF(collector.sources);
        return raise_error(&error);
    }
    return collector.sources;
}

PyObject *list_lookup(list_object *self, PyObject *key) {
    key_lookup lookup;
    PyObject *text, *label;
    if (!find_key(self, key, &lookup))
        return nullptr;
    if (!riddle_is_listed(lookup.entry_id))
        Py_RETURN_NONE;
    if (!convert_entry(self, lookup.set, lookup.entry_id, &text, &label))
        return nullptr;
    PyObject *sources = collect_sources(self, &lookup);
    return CREATE_STRUCT(types.entry, text, label, sources);
}

enum { INLINE_MATCH_COUNT = 64 };

typedef struct {
    size_t count;
    bool is_out_of_memory;
    byte_buffer later_matches; /* of riddle_match */
    riddle_match first_matches[INLINE_MATCH_COUNT];
} match_collector;

static bool collect_match(void *context, riddle_match match) {
    match_collector *collector = context;
    if (collector->count < INLINE_MATCH_COUNT)
        collector->first_matches[collector->count] = match;
    else
        collector->is_out_of_memory =
            !append_bytes(&collector->later_matches, &match, sizeof match);
    collector->count++;
    return !collector->is_out_of_memory;
}

static riddle_match get_match(const match_collector *collector, size_t index) {
    return index < INLINE_MATCH_COUNT
               ? collector->first_matches[index]
               : ((const riddle_match *)collector->later_matches.data)[index - INLINE_MATCH_COUNT];
}

static bool scan_text(list_object *self, const riddle_list_set *set, riddle_boundary boundary,
                      const riddle_set_scan *scan, riddle_bytes text) {
    riddle_set_scanner *scanner = self->idle_scanners[boundary];
    self->idle_scanners[boundary] = nullptr;
    riddle_status status = RIDDLE_OK;
    if (!scanner)
        status = riddle_set_scanner_new(&scanner, set,
                                        &(riddle_set_scanner_options){.boundary = boundary});
    if (status != RIDDLE_OK)
        return raise_status(status, nullptr);
    PyThreadState *thread_state =
        text.size >= MIN_SIZE_TO_RELEASE_GIL ? PyEval_SaveThread() : nullptr;
    status = riddle_set_scanner_scan(scanner, scan, text);
    if (thread_state)
        PyEval_RestoreThread(thread_state);
    if (self->idle_scanners[boundary])
        riddle_set_scanner_free(scanner);
    else
        self->idle_scanners[boundary] = scanner;
    return status == RIDDLE_OK || raise_status(status, nullptr);
}

/* Converts byte offsets, each near the one before, to indices of a str. */
typedef struct {
    const uint8_t *utf8; /* nullptr if the offsets are the indices */
    size_t offset, index;
} index_cursor;

static PyObject *convert_offset(index_cursor *cursor, size_t offset) {
    if (!cursor->utf8)
        return PyLong_FromSize_t(offset);
    size_t character_count = 0, end = Py_MAX(offset, cursor->offset);
    for (size_t i = Py_MIN(offset, cursor->offset); i < end; i++)
        character_count += (cursor->utf8[i] & 0xc0) != 0x80;
    cursor->index += offset > cursor->offset ? character_count : -character_count;
    cursor->offset = offset;
    return PyLong_FromSize_t(cursor->index);
}

static PyObject *convert_match(const list_object *self, const riddle_list_set *set,
                               riddle_match match, index_cursor *cursor) {
    PyObject *entry, *label;
    if (!convert_entry(self, set, match.entry, &entry, &label))
        return nullptr;
    PyObject *start = convert_offset(cursor, match.offset);
    PyObject *end = start ? convert_offset(cursor, match.offset + match.size) : nullptr;
    return CREATE_STRUCT(types.match, start, end, entry, label);
}

static PyObject *convert_matches(const list_object *self, const riddle_list_set *set,
                                 const match_collector *collector, index_cursor cursor) {
    enum { MATCHES_PER_SIGNAL_CHECK = 1 << 16 };
    PyObject *matches = collector->is_out_of_memory ? PyErr_NoMemory() : PyList_New(0);
    for (size_t i = 0; matches && i < collector->count; i++) {
        PyObject *match = convert_match(self, set, get_match(collector, i), &cursor);
        if (!match || PyList_Append(matches, match) != 0 ||
            ((i + 1) % MATCHES_PER_SIGNAL_CHECK == 0 && PyErr_CheckSignals() != 0))
            Py_CLEAR(matches);
        Py_XDECREF(match);
    }
    return matches;
}

/* The limited API has no parser for vectorcall keywords. */
static bool parse_scan_keywords(PyObject *names, PyObject *const *values, riddle_boundary *boundary,
                                riddle_report *report) {
    for (Py_ssize_t i = 0, count = names ? PyTuple_Size(names) : 0; i < count; i++) {
        PyObject *name = PyTuple_GetItem(names, i);
        int is_set = PyObject_IsTrue(values[i]);
        if (is_set < 0)
            return false;
        if (PyUnicode_CompareWithASCIIString(name, "whole_words") == 0)
            *boundary = is_set ? RIDDLE_WHOLE_WORD : RIDDLE_ANYWHERE;
        else if (PyUnicode_CompareWithASCIIString(name, "overlapping") == 0)
            *report = is_set ? RIDDLE_EVERY_MATCH : RIDDLE_LEFTMOST_LONGEST;
        else
            return PyErr_Format(PyExc_TypeError, "find_all() got an unexpected keyword argument %R",
                                name);
    }
    return true;
}

PyObject *list_find_all(list_object *self, PyObject *const *arguments, Py_ssize_t positional_count,
                        PyObject *keyword_names) {
    if (positional_count != 1)
        return PyErr_Format(PyExc_TypeError, "find_all() takes 1 positional argument (%zd given)",
                            positional_count);
    match_collector collector;
    collector.count = 0;
    collector.is_out_of_memory = false;
    collector.later_matches = (byte_buffer){};
    riddle_set_scan scan = {
        .report = RIDDLE_LEFTMOST_LONGEST, .on_match = collect_match, .context = &collector};
    riddle_boundary boundary = RIDDLE_ANYWHERE;
    riddle_bytes text;
    if (!parse_scan_keywords(keyword_names, arguments + 1, &boundary, &scan.report) ||
        !borrow_text(arguments[0], "text", &text))
        return nullptr;
    const riddle_list_set *set = get_prepared_set(self, USE_SCANS);
    PyObject *matches = nullptr;
    if (set && scan_text(self, set, boundary, &scan, text)) {
        bool has_multibyte_characters = collector.count && PyUnicode_Check(arguments[0]) &&
                                        (size_t)PyUnicode_GetLength(arguments[0]) != text.size;
        matches =
            convert_matches(self, set, &collector,
                            (index_cursor){.utf8 = has_multibyte_characters ? text.data : nullptr});
    }
    free(collector.later_matches.data);
    return matches;
}
