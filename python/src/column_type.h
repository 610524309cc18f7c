/* riddle.Column: a result that any Arrow library can import, any number of times, without a copy.
 */
#ifndef RIDDLE_PYTHON_COLUMN_TYPE_H
#define RIDDLE_PYTHON_COLUMN_TYPE_H

#include "core.h"

/* Arrow's specification fixes this declaration and the names of the capsules. */
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#define SCHEMA_CAPSULE "arrow_schema"
#define ARRAY_CAPSULE "arrow_array"
#define STREAM_CAPSULE "arrow_array_stream"

extern PyType_Spec column_spec;

/* Takes a result of the library, and returns it as a Column or as a list. */
PyObject *wrap_result(struct ArrowSchema *schema, struct ArrowArray *array, bool as_list);

#endif
