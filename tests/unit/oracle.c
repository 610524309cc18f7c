#include "oracle.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <wchar.h>
#include <wctype.h>

#include "support.h"

enum { NOT_A_CHARACTER = 0x110000 };

/* A text as a sequence of comparison keys, with the byte offset of each key and of the end. */
typedef struct {
    uint32_t *keys;
    size_t *offsets;
    size_t count;
    uint32_t entry;
} key_sequence;

void use_utf8_locale(void) {
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        abort();
}

bool collect_match(void *list, riddle_match match) {
    match_list *matches = list;
    if (matches->count == matches->capacity) {
        matches->capacity = 2 * matches->capacity + 16;
        riddle_match *grown = realloc(matches->items, matches->capacity * sizeof match);
        if (!grown)
            abort();
        matches->items = grown;
    }
    matches->items[matches->count++] = match;
    return true;
}

/* Returns the size of the character at `text`, or 0 if the bytes are invalid. */
static size_t decode_character(const uint8_t *text, size_t size, wchar_t *character) {
    size_t length = mbrtowc(character, (const char *)text, size, &(mbstate_t){});
    return length > 4 || *character >= NOT_A_CHARACTER ? 0 : max_size(length, 1);
}

static key_sequence make_key_sequence(riddle_bytes bytes, const riddle_matcher_options *options) {
    const uint8_t *text = bytes.data;
    key_sequence result = {.keys = checked_calloc(bytes.size, sizeof(uint32_t)),
                           .offsets = checked_calloc(bytes.size + 1, sizeof(size_t))};
    for (size_t at = 0, size; at < bytes.size; at += max_size(size, 1)) {
        wchar_t character = 0;
        size = options->ignore_case && options->utf8
                   ? decode_character(text + at, bytes.size - at, &character)
                   : 0;
        result.keys[result.count] =
            size
                ? towupper((wint_t)character)
                : NOT_A_CHARACTER + (uint32_t)(options->ignore_case ? toupper(text[at]) : text[at]);
        result.offsets[result.count++] = at;
    }
    result.offsets[result.count] = bytes.size;
    return result;
}

static int compare_keys(const void *first, const void *second) {
    const key_sequence *a = first, *b = second;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return memcmp(a->keys, b->keys, a->count * sizeof *a->keys);
}

static int compare_entries(const void *first, const void *second) {
    int order = compare_keys(first, second);
    return order ? order
                 : (int)((const key_sequence *)first)->entry -
                       (int)((const key_sequence *)second)->entry;
}

match_list find_by_brute_force(const riddle_entries *entries, const riddle_matcher_options *options,
                               riddle_bytes text) {
    size_t count = riddle_entries_count(entries), size_count = 0;
    key_sequence *sorted = checked_calloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = make_key_sequence(riddle_entries_get(entries, i), options);
        sorted[i].entry = (uint32_t)i;
    }
    qsort(sorted, count, sizeof *sorted, compare_entries);
    size_t *size_starts = checked_calloc(count + 1, sizeof *size_starts);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || sorted[i].count != sorted[i - 1].count)
            size_starts[size_count++] = i;
    size_starts[size_count] = count;

    key_sequence text_keys = make_key_sequence(text, options);
    match_list found = {};
    for (size_t end = 1; end <= text_keys.count; end++) {
        for (size_t i = 0; i < size_count; i++) {
            const key_sequence *first = &sorted[size_starts[i]];
            if (first->count == 0 || first->count > end)
                continue;
            size_t start = end - first->count;
            const key_sequence *match =
                bsearch(&(key_sequence){.keys = text_keys.keys + start, .count = first->count},
                        first, size_starts[i + 1] - size_starts[i], sizeof *first, compare_keys);
            while (match && match > first && compare_keys(match, match - 1) == 0)
                match--;
            size_t offset = text_keys.offsets[start];
            if (match)
                collect_match(&found,
                              (riddle_match){offset, (uint32_t)(text_keys.offsets[end] - offset),
                                             match->entry});
        }
    }
    for (size_t i = 0; i < count; i++) {
        free(sorted[i].keys);
        free(sorted[i].offsets);
    }
    free(text_keys.keys);
    free(text_keys.offsets);
    free(size_starts);
    free(sorted);
    return found;
}

/* Whether exactly these bytes are one word character. */
static bool is_word(const uint8_t *bytes, size_t size, bool utf8) {
    wchar_t character = 0;
    return (utf8 || bytes[0] < 128) && decode_character(bytes, size, &character) == size &&
           (character == '_' || iswalnum((wint_t)character));
}

static bool is_within_boundaries(riddle_match match, bool utf8, const riddle_scan_options *options,
                                 riddle_bytes bytes) {
    const uint8_t *text = bytes.data;
    size_t start = match.offset, end = start + match.size;
    if (options->boundary == RIDDLE_WHOLE_LINE) {
        uint8_t line_end = options->line_end == RIDDLE_NUL ? '\0' : '\n';
        end += options->line_end == RIDDLE_LF_OR_CRLF && end < bytes.size && text[end] == '\r';
        return (start == 0 || text[start - 1] == line_end) &&
               (end == bytes.size || text[end] == line_end);
    }
    for (size_t size = 1; size <= 4 && options->boundary == RIDDLE_WHOLE_WORD; size++)
        if ((size <= start && is_word(text + start - size, size, utf8)) ||
            (end + size <= bytes.size && is_word(text + end, size, utf8)))
            return false;
    return true;
}

static int compare_leftmost_longest(const void *first, const void *second) {
    const riddle_match *a = first, *b = second;
    return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : (int)b->size - (int)a->size;
}

match_list select_by_brute_force(const match_list *all, bool utf8,
                                 const riddle_scan_options *options, riddle_bytes text) {
    match_list selected = {};
    for (size_t i = 0; i < all->count; i++)
        if (is_within_boundaries(all->items[i], utf8, options, text))
            collect_match(&selected, all->items[i]);
    if (options->report == RIDDLE_EVERY_MATCH || selected.count == 0)
        return selected;

    bool by_line = options->report == RIDDLE_FIRST_IN_LINE;
    if (!by_line)
        qsort(selected.items, selected.count, sizeof *selected.items, compare_leftmost_longest);
    size_t count = 0, next_allowed = 0;
    for (size_t i = 0; i < selected.count; i++) {
        riddle_match match = selected.items[i];
        size_t end = match.offset + match.size;
        if ((by_line ? end - 1 : match.offset) < next_allowed)
            continue;
        selected.items[count++] = match;
        uint8_t line_end = options->line_end == RIDDLE_NUL ? '\0' : '\n';
        while (by_line && end < text.size && ((const uint8_t *)text.data)[end] != line_end)
            end++;
        next_allowed = end + by_line;
    }
    selected.count = count;
    return selected;
}

static void print_match(const char *label, const match_list *list, size_t index) {
    riddle_match match = index < list->count ? list->items[index] : (riddle_match){};
    fprintf(stderr, "%s, %zu of %zu: entry %u at %zu, size %u\n", label, index, list->count,
            match.entry, (size_t)match.offset, match.size);
}

bool compare_and_free_matches(const match_list *expected, match_list actual) {
    size_t index = 0;
    while (index < min_size(expected->count, actual.count) &&
           memcmp(&expected->items[index], &actual.items[index], sizeof(riddle_match)) == 0)
        index++;
    bool are_equal = index == max_size(expected->count, actual.count);
    if (!are_equal) {
        print_match("expected", expected, index);
        print_match("actual", &actual, index);
    }
    free(actual.items);
    return are_equal;
}
