#include "io/dynamic_library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"

bool riddle_load_functions(const char *soname, const char *names, void *table,
                           riddle_error *error) {
    void *library = dlopen(soname, RTLD_LAZY | RTLD_NODELETE), *function = library;
    for (; function && *names; names += strlen(names) + 1) {
        function = dlsym(library, names);
        table = mempcpy(table, (const void *)&function, sizeof function);
    }
    /* Not RIDDLE_SOURCE_UNSUPPORTED, which callers may skip: the data is readable elsewhere. */
    if (!function)
        riddle_set_error(error, RIDDLE_ERROR_FORMAT, "this format needs %s, which did not load: %s",
                         soname, dlerror());
    if (library)
        dlclose(library);
    return function;
}
