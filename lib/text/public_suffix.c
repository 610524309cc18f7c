#include "text/public_suffix.h"

#include <dlfcn.h>
#include <libpsl.h>
#include <stdlib.h>

#include "text/domain.h"

struct public_suffix_list {
    void *library;
    psl_ctx_t *context;
    typeof(&psl_is_public_suffix2) is_public_suffix;
    typeof(&psl_free) free_context;
};

/* ISO C has no conversion from void * to a function pointer. */
static bool load_function(void *library, const char *name, void *function_pointer) {
    void *symbol = dlsym(library, name);
    memcpy(function_pointer, (const void *)&symbol, sizeof symbol);
    return symbol;
}

riddle_status riddle_public_suffixes_load(public_suffix_list **suffixes) {
    public_suffix_list *loaded = *suffixes = calloc(1, sizeof *loaded);
    if (!loaded)
        return RIDDLE_ERROR_MEMORY;
    typeof(&psl_latest) load_latest;
    if ((loaded->library = dlopen("libpsl.so.5", RTLD_LAZY)) &&
        load_function(loaded->library, "psl_latest", (void *)&load_latest) &&
        load_function(loaded->library, "psl_free", (void *)&loaded->free_context) &&
        load_function(loaded->library, "psl_is_public_suffix2",
                      (void *)&loaded->is_public_suffix) &&
        (loaded->context = load_latest(nullptr)))
        return RIDDLE_OK;
    riddle_public_suffixes_free(loaded);
    *suffixes = nullptr;
    return RIDDLE_ERROR_PUBLIC_SUFFIXES;
}

void riddle_public_suffixes_free(public_suffix_list *suffixes) {
    if (suffixes && suffixes->context)
        suffixes->free_context(suffixes->context);
    if (suffixes && suffixes->library)
        dlclose(suffixes->library);
    free(suffixes);
}

bool riddle_is_public_suffix(const public_suffix_list *suffixes, span domain) {
    char terminated[MAX_DOMAIN_SIZE + 1];
    if (span_size(domain) >= sizeof terminated)
        return false;
    *(char *)mempcpy(terminated, domain.start, span_size(domain)) = '\0';
    return suffixes->is_public_suffix(suffixes->context, terminated,
                                      PSL_TYPE_ANY | PSL_TYPE_NO_STAR_RULE);
}

bool riddle_crosses_public_suffix(const public_suffix_list *suffixes, span domain,
                                  size_t ancestor_size) {
    for (const uint8_t *dot; (dot = find_byte(domain, '.')) < domain.end;) {
        domain.start = dot + 1;
        if (span_size(domain) < ancestor_size)
            break;
        if (riddle_is_public_suffix(suffixes, domain))
            return true;
    }
    return false;
}
