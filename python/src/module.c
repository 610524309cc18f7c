/* Creates the module riddle._core and its types. */
#include "column_type.h"
#include "specs.h"

#define ENTRY_FIELD {"entry", "the entry that matched; None in a list that is a Bloom filter"}
#define LABEL_FIELD {"label", "the entry's label, or None"}

static PyStructSequence_Desc match_description = {
    "riddle.Match", "A match in a text, at text[start:end].",
    (PyStructSequence_Field[]){{"start", "the index of the first character, or byte of bytes"},
                               {"end", "the index after the last"},
                               ENTRY_FIELD,
                               LABEL_FIELD,
                               {}},
    4};

static PyStructSequence_Desc file_match_description = {
    "riddle.FileMatch", "A match in a file.",
    (PyStructSequence_Field[]){{"path", "for an archive member, such as logs.zip{dns.log}"},
                               {"line_number", "of the record's first line, from 1"},
                               {"offset", "of the match in the decoded file, in bytes"},
                               {"text", "the text that matched"},
                               ENTRY_FIELD,
                               LABEL_FIELD,
                               {"record", "the whole line or record, without its terminator"},
                               {}},
    7};

static PyStructSequence_Desc entry_description = {
    "riddle.Entry", "The entry of a list that a key was found under.",
    (PyStructSequence_Field[]){{"text", "the entry; None in a list that is a Bloom filter"},
                               LABEL_FIELD,
                               {"sources", "a Source for each feed's entry that covers the key"},
                               {}},
    3};

static PyStructSequence_Desc source_description = {
    "riddle.Source", "What one feed says of one entry.",
    (PyStructSequence_Field[]){{"name", "the feed's file name; None for Python objects"},
                               {"entry", "the entry as that feed has it"},
                               LABEL_FIELD,
                               {"attributes", "the entry's label columns, by name"},
                               {}},
    4};

/* `*type` keeps a reference. */
static bool add_struct_type(PyObject *module, PyStructSequence_Desc *description,
                            PyTypeObject **type) {
    return (*type = PyStructSequence_NewType(description)) && PyModule_AddType(module, *type) == 0;
}

static bool add_class(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
    return (*type = (PyTypeObject *)PyType_FromSpec(spec)) && PyModule_AddType(module, *type) == 0;
}

static bool import_attribute(const char *module_name, const char *name, PyObject **attribute) {
    PyObject *module = PyImport_ImportModule(module_name);
    *attribute = module ? PyObject_GetAttrString(module, name) : nullptr;
    Py_XDECREF(module);
    return *attribute;
}

static bool import_package_objects(void) {
    return import_attribute("riddle._errors", "Error", &types.error) &&
           import_attribute("riddle._errors", "InputWarning", &types.warning) &&
           import_attribute("riddle._interrupts", "call_interruptibly", &types.call_interruptibly);
}

static bool add_constants(PyObject *module) {
    return PyModule_AddStringConstant(module, "VERSION", riddle_version()) == 0 &&
           PyModule_AddIntMacro(module, RIDDLE_MAX_NAME_SIZE) == 0 &&
           PyModule_AddIntMacro(module, RIDDLE_COLUMN_IS_LISTED) == 0 &&
           PyModule_AddIntMacro(module, RIDDLE_COLUMN_GET_LABELS) == 0 &&
           PyModule_AddIntMacro(module, RIDDLE_COLUMN_CONTAINS_ANY) == 0 &&
           PyModule_AddIntMacro(module, RIDDLE_COLUMN_EXTRACT_ALL) == 0 &&
           PyModule_AddIntMacro(module, RIDDLE_COLUMN_REPLACE_ALL) == 0;
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the interpreter finds it with dlsym
PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "riddle._core", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && !(import_package_objects() && add_constants(module) &&
                    add_struct_type(module, &match_description, &types.match) &&
                    add_struct_type(module, &file_match_description, &types.file_match) &&
                    add_struct_type(module, &entry_description, &types.entry) &&
                    add_struct_type(module, &source_description, &types.source) &&
                    add_class(module, &column_spec, &types.column) &&
                    add_class(module, &search_spec, &types.search) &&
                    add_class(module, &list_spec, &types.list) &&
                    add_class(module, &bloom_spec, &types.bloom)))
        Py_CLEAR(module);
    return module;
}
