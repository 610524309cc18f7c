#include "io/name_filter.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "text/span.h"

typedef struct {
    glob_kind kind;
    char *pattern;
} glob_rule;

bool riddle_add_glob(riddle_name_filter *filter, glob_kind kind, riddle_bytes glob) {
    const char *text = glob.data;
    while (kind == GLOB_EXCLUDE_DIRECTORY && glob.size > 1 && text[glob.size - 1] == '/')
        glob.size--;
    char *pattern = strndup(text, glob.size);
    if (pattern && ARRAY_PUSH(&filter->rules, glob_rule, {kind, pattern}))
        return true;
    free(pattern);
    return false;
}

void riddle_free_name_filter(riddle_name_filter *filter) {
    for (size_t i = 0; i < ARRAY_COUNT(&filter->rules, glob_rule); i++)
        free(ARRAY_ITEMS(&filter->rules, glob_rule)[i].pattern);
    array_free(&filter->rules);
}

/* A path also matches by any suffix that follows a slash. */
static bool matches_glob(const char *pattern, const char *path) {
    for (const char *suffix = path;; suffix++) {
        if ((suffix == path || *suffix != '/') && fnmatch(pattern, suffix, 0) == 0)
            return true;
        if (!(suffix = strchr(suffix, '/')))
            return false;
    }
}

static bool has_archive_suffix(const char *name) {
    static const char *const suffixes[] = {
        ".zip",     ".7z",     ".rar",     ".cpio",    ".tar",      ".tar.gz",
        ".tar.bz2", ".tar.xz", ".tar.zst", ".tar.lz4", ".tar.lzma", ".tgz",
        ".tbz",     ".tbz2",   ".txz",     ".tzst",    ".cpio.gz"};
    span text = span_from_string(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (consume_suffix(&text, suffixes[i]))
            return true;
    return false;
}

typedef enum { NAME_ACCEPTED, NAME_EXCLUDED, NAME_NOT_INCLUDED } glob_verdict;

/* The last glob that matches decides. If none does, the name is accepted unless the first glob is
 * a GLOB_INCLUDE. */
static glob_verdict apply_globs(const riddle_name_filter *filter, const char *name,
                                bool is_directory) {
    const glob_rule *rules = ARRAY_ITEMS(&filter->rules, glob_rule);
    glob_verdict verdict = NAME_ACCEPTED;
    for (size_t i = ARRAY_COUNT(&filter->rules, glob_rule); i-- > 0;) {
        if ((rules[i].kind == GLOB_EXCLUDE_DIRECTORY) != is_directory)
            continue;
        if (matches_glob(rules[i].pattern, name))
            return rules[i].kind == GLOB_INCLUDE ? NAME_ACCEPTED : NAME_EXCLUDED;
        verdict = rules[i].kind == GLOB_INCLUDE ? NAME_NOT_INCLUDED : NAME_ACCEPTED;
    }
    return verdict;
}

bool riddle_accepts_name(const riddle_name_filter *filter, const char *name, bool is_directory) {
    glob_verdict verdict = apply_globs(filter, name, is_directory);
    return verdict == NAME_ACCEPTED ||
           (verdict == NAME_NOT_INCLUDED && filter->opens_archives && has_archive_suffix(name));
}

static bool is_in_excluded_directory(const riddle_name_filter *filter, const char *path) {
    char directory[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash, '/')) && slash - path < PATH_MAX;
         slash++) {
        *(char *)mempcpy(directory, path, (size_t)(slash - path)) = '\0';
        if (strcmp(directory, ".") != 0 && apply_globs(filter, directory, true) == NAME_EXCLUDED)
            return true;
    }
    return false;
}

/* Whether a GLOB_INCLUDE matches `archive_name`, and any other is meant for archives too. */
static bool includes_whole_archive(const riddle_name_filter *filter, const char *archive_name) {
    const glob_rule *rules = ARRAY_ITEMS(&filter->rules, glob_rule);
    bool is_included = false;
    for (size_t i = 0; i < ARRAY_COUNT(&filter->rules, glob_rule); i++) {
        if (rules[i].kind != GLOB_INCLUDE)
            continue;
        if (matches_glob(rules[i].pattern, archive_name))
            is_included = true;
        else if (!has_archive_suffix(rules[i].pattern))
            return false;
    }
    return is_included;
}

bool riddle_accepts_member(void *context, const char *archive_name, const char *name) {
    const riddle_name_filter *filter = context;
    if (filter->rules.size == 0)
        return true;
    glob_verdict verdict = apply_globs(filter, name, false);
    if (verdict == NAME_EXCLUDED || is_in_excluded_directory(filter, name))
        return false;
    return verdict == NAME_ACCEPTED || has_archive_suffix(name) ||
           includes_whole_archive(filter, archive_name);
}
