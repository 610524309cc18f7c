/* The state of a riddle.List.
 *
 * Text has one index for look-ups and another for scans, each of which takes longer to build than
 * most jobs take to run. So a list that is built from Python objects is prepared on first use, for
 * that use alone. A prepared list is immutable, so the other use gets a copy, with equal entry IDs.
 */
#ifndef RIDDLE_PYTHON_LIST_INDEX_H
#define RIDDLE_PYTHON_LIST_INDEX_H

#include "core.h"

typedef enum { USE_KEYS, USE_SCANS, USE_BOTH, USE_COUNT } list_use;

typedef struct list_object {
    PyObject ob_base;
    riddle_list_options options;
    unsigned threads;
    bool has_empty_labels;
    size_t added_count;      /* of the entries from Python objects */
    PyThread_type_lock lock; /* held while `entries` is prepared or copied */
    riddle_list *entries; /* nullptr if `sets` hold several lists, which were loaded from files */
    bool owns_entries;    /* until a set does */
    struct list_object *exceptions; /* or nullptr; each set that is built gets a copy of it */
    /* Each is written once, with both the lock and the GIL. They may be the same set. */
    riddle_list_set *sets[USE_COUNT];
    /* By riddle_boundary. A scan takes one out while it runs, and the GIL guards the array. */
    riddle_set_scanner *idle_scanners[RIDDLE_WHOLE_LINE + 1];
} list_object;

/* Returns an instance of `type` that has no entries yet. */
list_object *allocate_list(PyTypeObject *type, unsigned threads);
void deallocate_list(list_object *self);

/* Returns nullptr, with an exception, if the set cannot be built or a signal handler raises one. In
 * the latter case the build continues on another thread, for the next call. */
const riddle_list_set *get_prepared_set(list_object *self, list_use use);

/* Returns a copy of the entries that is not prepared, or nullptr with an exception. */
riddle_list *copy_entries(list_object *self);

/* The text and label of an entry as str or None. */
bool convert_entry(const list_object *self, const riddle_list_set *set, size_t entry_id,
                   PyObject **text, PyObject **label);
PyObject *convert_label(const list_object *self, riddle_bytes label);

#endif
