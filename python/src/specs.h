/* The types that module.c creates, besides that of column_type.h. */
#ifndef RIDDLE_PYTHON_SPECS_H
#define RIDDLE_PYTHON_SPECS_H

#include "core.h"

extern PyType_Spec list_spec, bloom_spec, search_spec;

#endif
