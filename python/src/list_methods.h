/* The methods of the list type that are defined outside list_type.c, which documents them. */
#ifndef RIDDLE_PYTHON_LIST_METHODS_H
#define RIDDLE_PYTHON_LIST_METHODS_H

#include "list_index.h"

/* list_load.c */
PyObject *list_build(PyTypeObject *type, PyObject *arguments);
PyObject *list_collect_warnings(list_object *self, PyObject *);
PyObject *list_load(PyTypeObject *type, PyObject *arguments);
PyObject *list_save(list_object *self, PyObject *arguments);
PyObject *list_get_file(list_object *self, PyObject *);

/* list_match.c */
int list_contains(list_object *self, PyObject *key);
PyObject *list_lookup(list_object *self, PyObject *key);
PyObject *list_find_all(list_object *self, PyObject *const *arguments, Py_ssize_t positional_count,
                        PyObject *keyword_names);

/* search_type.c */
PyObject *list_search(list_object *self, PyObject *arguments);

#endif
