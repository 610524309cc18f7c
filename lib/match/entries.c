#include "match/entries.h"

#include <assert.h>
#include <stdlib.h>

#include "base/bits.h"
#include "match/entry_file.h"
#include "match/entry_lines.h"
#include "text/fold.h"

static void collect_bytes(const riddle_entries *entries, const uint8_t *text, size_t size,
                          byte_set *set) {
    DISPATCH_KERNEL(entries->kernel, riddle_collect_bytes)(text, size, set);
}

riddle_entries *riddle_entries_new(void) {
    riddle_entries *entries = malloc(sizeof *entries);
    if (!entries)
        return nullptr;
    *entries = (riddle_entries){.used = ENTRIES_FRONT_PADDING, .kernel = riddle_kernel_select()};
    if (!riddle_region_new(&entries->bytes, entries->used)) {
        free(entries);
        return nullptr;
    }
    return entries;
}

void riddle_entries_free(riddle_entries *entries) {
    if (!entries)
        return;
    if (entries->lease)
        riddle_entries_unmap_file(entries);
    riddle_region_free(&entries->bytes);
    riddle_region_free(&entries->spans);
    free(entries);
}

size_t riddle_entries_count(const riddle_entries *entries) {
    return entries->count;
}

riddle_bytes riddle_entries_get(const riddle_entries *entries, size_t index) {
    assert(index < entries->count);
    entry_view entry = get_entry_view(entries, index);
    return (riddle_bytes){entry.end - entry.size, entry.size};
}

static riddle_status reserve_bytes(riddle_entries *entries, size_t more) {
    if (more >= MAX_ENTRY_BYTES - entries->used)
        return RIDDLE_ERROR_LIST_TOO_LARGE;
    if (entries->used + more <= entries->bytes.size)
        return RIDDLE_OK;
    riddle_status status = riddle_entries_make_writable(entries);
    if (status != RIDDLE_OK)
        return status;
    return riddle_region_reserve(&entries->bytes, entries->used + more) ? RIDDLE_OK
                                                                        : RIDDLE_ERROR_MEMORY;
}

static riddle_status reserve_spans(riddle_entries *entries, size_t count) {
    return riddle_region_reserve(&entries->spans, count * sizeof(uint64_t)) ? RIDDLE_OK
                                                                            : RIDDLE_ERROR_MEMORY;
}

riddle_status riddle_entries_add(riddle_entries *entries, riddle_bytes entry) {
    if (entry.size > RIDDLE_MAX_ENTRY_SIZE)
        return RIDDLE_ERROR_ENTRY_TOO_LONG;
    if (entries->count >= RIDDLE_MAX_ENTRIES)
        return RIDDLE_ERROR_LIST_TOO_LARGE;
    size_t used = entries->used, count = entries->count;
    if (used + entry.size > entries->bytes.size ||
        count == entries->spans.size / sizeof(uint64_t)) {
        riddle_status status = reserve_bytes(entries, entry.size);
        if (status != RIDDLE_OK || (status = reserve_spans(entries, count + 1)) != RIDDLE_OK)
            return status;
    }
    uint8_t *copy = (uint8_t *)entries->bytes.data + used;
    uint64_t *span = (uint64_t *)entries->spans.data + count;
    /* A store that misses the cache delays the caller's loads of what it has just stored. */
    __builtin_prefetch(copy + PREFETCH_DISTANCE, 1);
    __builtin_prefetch((uint8_t *)span + PREFETCH_DISTANCE, 1);
    *span = make_span(used, entry.size);
    entries->count = count + 1;
    entries->used = used + entry.size;
    if (entry.size)
        memcpy(copy, entry.data, entry.size);
    if (!entries->skips_alphabet)
        collect_bytes(entries, entry.data, entry.size, &entries->alphabet);
    entries->folding = CASE_FOLDING_NONE;
    return RIDDLE_OK;
}

riddle_status riddle_entries_add_split_lines(riddle_entries *entries, const entry_lines *lines) {
    size_t count = get_line_count(lines);
    if (count > RIDDLE_MAX_ENTRIES - entries->count)
        return RIDDLE_ERROR_LIST_TOO_LARGE;
    size_t offset = (uintptr_t)lines->text.data - (uintptr_t)entries->bytes.data;
    bool is_mapped = entries->lease && offset < entries->used;
    riddle_status status = is_mapped ? RIDDLE_OK : reserve_bytes(entries, lines->text.size);
    if (status == RIDDLE_OK)
        status = reserve_spans(entries, entries->count + count);
    if (status != RIDDLE_OK || count == 0)
        return status;
    if (!is_mapped) {
        offset = entries->used;
        memcpy((uint8_t *)entries->bytes.data + offset, lines->text.data, lines->text.size);
        entries->used += lines->text.size;
    }
    DISPATCH_KERNEL(entries->kernel, riddle_copy_spans)
    ((uint64_t *)entries->spans.data + entries->count, lines->spans.region.data, count, offset);
    entries->count += count;
    byte_set_add_all(&entries->alphabet, &lines->alphabet);
    entries->folding = CASE_FOLDING_NONE;
    return RIDDLE_OK;
}

riddle_status riddle_entries_add_all(riddle_entries *entries, const riddle_entries *source) {
    entry_lines lines = {.text = {source->bytes.data, source->used},
                         .spans = {source->spans, source->count * sizeof(uint64_t)}};
    collect_bytes(entries, (const uint8_t *)source->bytes.data + ENTRIES_FRONT_PADDING,
                  source->used - ENTRIES_FRONT_PADDING, &lines.alphabet);
    return riddle_entries_add_split_lines(entries, &lines);
}

riddle_status riddle_entries_add_lines(riddle_entries *entries, riddle_bytes text,
                                       riddle_line_style style) {
    /* A chunk is still in the cache when it is copied. */
    enum { MIN_CHUNK_SIZE = 64 << 10 };
    riddle_status status = reserve_bytes(entries, text.size);
    const riddle_entries before = *entries;
    entry_lines lines = {};
    for (size_t start = 0, end; start < text.size && status == RIDDLE_OK; start = end) {
        end =
            find_line_end(text.data, min_size(start + MIN_CHUNK_SIZE, text.size), text.size, '\n');
        riddle_bytes chunk = {(const uint8_t *)text.data + start, end - start};
        status = riddle_split_entry_lines(&lines, chunk, style, entries->kernel);
        if (status == RIDDLE_OK && style == RIDDLE_LINES_TIDY)
            riddle_remove_blank_lines(&lines);
        if (status == RIDDLE_OK)
            status = riddle_entries_add_split_lines(entries, &lines);
    }
    array_free(&lines.spans);
    if (status != RIDDLE_OK) {
        entries->used = before.used;
        entries->count = before.count;
        entries->alphabet = before.alphabet;
    }
    return status;
}

static case_folding get_folding(const riddle_charset *charset) {
    return charset->unicode ? CASE_FOLDING_UNICODE : CASE_FOLDING_ASCII;
}

static bool needs_folding(const riddle_entries *entries, const riddle_charset *charset) {
    if (entries->folding >= get_folding(charset))
        return false;
    for (int letter = 'A'; letter <= 'Z'; letter++)
        if (byte_set_has(&entries->alphabet, (uint8_t)letter))
            return true;
    return charset->unicode && entries->alphabet.has_non_ascii;
}

static byte_set lower_alphabet(const byte_set *alphabet) {
    byte_set lower = {.has_non_ascii = alphabet->has_non_ascii};
    for (uint8_t byte = 0; byte < 128; byte++)
        if (byte_set_has(alphabet, byte))
            byte_set_add(&lower, byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
    return lower;
}

static void fold_in_place(riddle_entries *entries, const riddle_charset *charset) {
    uint8_t *bytes = entries->bytes.data;
    entries->alphabet = lower_alphabet(&entries->alphabet);
    entries->folding = get_folding(charset);
    if (!charset->unicode || !entries->alphabet.has_non_ascii) {
        DISPATCH_KERNEL(entries->kernel, riddle_lower_ascii)(bytes, bytes, entries->used);
        return;
    }
    riddle_case_folder case_folder;
    riddle_case_folder_init(&case_folder, charset, false);
    uint64_t *spans = entries->spans.data;
    for (size_t index = 0; index < entries->count; index++) {
        size_t offset = spans[index] >> ENTRY_SIZE_BITS, size = get_entry_view(entries, index).size;
        size_t folded = riddle_fold(&case_folder, bytes + offset, bytes + offset, size, nullptr);
        spans[index] = make_span(offset, folded);
        if (folded < size) /* a non-ASCII character may have folded to an ASCII letter */
            collect_bytes(entries, bytes + offset, folded, &entries->alphabet);
    }
}

riddle_status riddle_entries_fold_case(riddle_entries *entries, bool utf8) {
    riddle_charset charset;
    riddle_status status = riddle_charset_open(&charset, utf8);
    if (status == RIDDLE_OK && needs_folding(entries, &charset) &&
        (status = riddle_entries_make_writable(entries)) == RIDDLE_OK)
        fold_in_place(entries, &charset);
    riddle_charset_close(&charset);
    return status;
}

static bool copy_region(riddle_region *copy, const riddle_region *region, size_t size) {
    if (!riddle_region_reserve(copy, size))
        return false;
    if (size)
        memcpy(copy->data, region->data, size);
    return true;
}

riddle_status riddle_entries_folded_copy(const riddle_entries *entries,
                                         const riddle_charset *charset, riddle_entries **folded) {
    *folded = nullptr;
    if (!needs_folding(entries, charset))
        return RIDDLE_OK;
    riddle_entries *copy = riddle_entries_new();
    if (!copy || !copy_region(&copy->bytes, &entries->bytes, entries->used) ||
        !copy_region(&copy->spans, &entries->spans, entries->count * sizeof(uint64_t))) {
        riddle_entries_free(copy);
        return RIDDLE_ERROR_MEMORY;
    }
    copy->used = entries->used;
    copy->count = entries->count;
    copy->alphabet = entries->alphabet;
    fold_in_place(copy, charset);
    *folded = copy;
    return RIDDLE_OK;
}
