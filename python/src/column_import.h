/* Presents a Python object as a riddle_column. An Arrow column is borrowed through its capsules.
 * The items of any other iterable are copied into one array. */
#ifndef RIDDLE_PYTHON_COLUMN_IMPORT_H
#define RIDDLE_PYTHON_COLUMN_IMPORT_H

#include "core.h"

/* It points into itself, so do not copy it. */
typedef struct {
    riddle_column column;
    bool is_arrow;
    struct ArrowSchema schema;
    byte_buffer chunks; /* of struct ArrowArray */
    /* For an iterable: Arrow's validity bitmap, offsets or integers, and text. */
    byte_buffer validity, rows, text;
    const void *buffers[3];
} imported_column;

/* `name` is for the TypeError. After a failure there is nothing to release. */
bool import_column(imported_column *imported, PyObject *object, const char *name);

/* Accepts a zeroed struct, and keeps a pending exception. */
void release_column(imported_column *imported);

#endif
