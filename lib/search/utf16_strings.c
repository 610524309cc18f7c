#include "search/utf16_strings.h"

#include "search/matches.h"
#include "text/utf8.h"

/* A string in the chunk's text, and its UTF-8 form in `chunk->values`, where LF follows it. */
typedef struct {
    size_t start, end;
    size_t value_start, value_end;
    /* It is the string before it without the first character: see find_strings. */
    bool is_alternative;
} utf16_string;

static uint32_t load_unit(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

/* A unit with an LF byte is rejected, since a chunk may end there. */
static bool is_string_unit(uint32_t unit) {
    return is_printable_ascii(unit) || (unit >= 0xa0 && unit < 0x800 && (unit & 0xff) != '\n');
}

/* Extends the ASCII character at `seed` in both directions, but not below `min_start`. */
static record_span extend_string(const uint8_t *text, size_t size, size_t min_start, size_t seed) {
    record_span string = {seed, seed + 2};
    for (size_t start = seed; start >= min_start + 2 && is_string_unit(load_unit(text + start - 2));
         start -= 2)
        if (load_unit(text + start - 2) < 0x80)
            string.start = start - 2;
    for (size_t end = seed + 2; end + 2 <= size && is_string_unit(load_unit(text + end)); end += 2)
        if (load_unit(text + end) < 0x80)
            string.end = end + 2;
    return string;
}

/* Appends the string in UTF-8, and then an LF. */
static bool append_utf8(riddle_array *output, const uint8_t *text, record_span string) {
    uint8_t *value = array_reserve(output, string.end - string.start + 1);
    if (!value)
        return false;
    size_t size = 0;
    for (size_t offset = string.start; offset < string.end; offset += 2) {
        /* The mask bounds the size even if a mapped file changes meanwhile. */
        uint32_t unit = load_unit(text + offset) & 0x7ff;
        utf8_encode(value + size, unit);
        size += utf8_encoded_size(unit);
    }
    value[size] = '\n';
    output->size += size + 1;
    return true;
}

/* In "abc\0d\0e\0f\0", "c\0" is either the string's first character, or the end of an 8-bit
 * string. Both readings are searched. */
static bool may_end_narrow_string(const uint8_t *text, record_span string) {
    return string.start >= 2 && is_printable_ascii(text[string.start - 1]) &&
           is_printable_ascii(text[string.start - 2]);
}

bool riddle_convert_utf16_strings(riddle_array *output, riddle_bytes data, riddle_kernel kernel) {
    find_utf16_fn *find_seed = DISPATCH_KERNEL(kernel, riddle_find_utf16);
    const uint8_t *text = data.data;
    size_t end = 0;
    for (size_t seed; (seed = find_seed(text, data.size, end)) < data.size;) {
        record_span string = extend_string(text, data.size, end, seed);
        if (!array_append(output, text + end, string.start + 2 - end) ||
            !array_append(output, "\n", 1) || !append_utf8(output, text, string) ||
            (may_end_narrow_string(text, string) &&
             !append_utf8(output, text, (record_span){string.start + 2, string.end})))
            return false;
        end = string.end;
    }
    return array_append(output, text + end, data.size - end);
}

static bool add_string(search_worker *worker, search_chunk *chunk, record_span string,
                       bool is_alternative) {
    size_t value_start = chunk->values.size;
    if (!append_utf8(&chunk->values, chunk->text, string))
        return check_status(chunk, RIDDLE_ERROR_MEMORY);
    return PUSH_OR_FAIL(
        chunk, &worker->value_spans, utf16_string,
        {string.start, string.end, value_start, chunk->values.size - 1, is_alternative});
}

static void find_strings(const searcher *search, search_worker *worker, search_chunk *chunk) {
    find_utf16_fn *find_seed = DISPATCH_KERNEL(search->charset.kernel, riddle_find_utf16);
    const uint8_t *text = chunk->text;
    chunk->values.size = worker->value_spans.size = 0;
    for (size_t end = 0, seed; (seed = find_seed(text, chunk->size, end)) < chunk->size;) {
        record_span string = extend_string(text, chunk->size, end, seed);
        if (!add_string(worker, chunk, string, false))
            return;
        if (may_end_narrow_string(text, string))
            add_string(worker, chunk, (record_span){string.start + 2, string.end}, true);
        end = string.end;
    }
}

static size_t count_characters(const uint8_t *text, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += !utf8_is_continuation(text[i]);
    return count;
}

/* Maps `matches`, which are in `chunk->values`, back to the chunk's text. */
static void add_matches(const searcher *search, search_worker *worker, search_chunk *chunk,
                        const riddle_array *matches, bool is_suppressed) {
    const uint8_t *values = array_data(&chunk->values);
    const utf16_string *string = ARRAY_ITEMS(&worker->value_spans, utf16_string);
    const utf16_string *last_matched = nullptr;
    size_t counted_end = 0, character_count = 0;
    record_span line = {};
    for (size_t i = 0; i < ARRAY_COUNT(matches, riddle_match); i++) {
        riddle_match match = ARRAY_ITEMS(matches, riddle_match)[i];
        for (; string->value_end < match.offset; character_count = 0)
            counted_end = (++string)->value_start;
        size_t length = count_characters(values + match.offset, match.size);
        /* The main scan has already found a match of one ASCII character. */
        if (match.size == 1 || match.offset + match.size > string->value_end ||
            (string->is_alternative && last_matched == string - 1))
            continue;
        last_matched = string;
        character_count += count_characters(values + counted_end, match.offset - counted_end);
        counted_end = match.offset;
        extra_match extra = {
            .match = {string->start + 2 * character_count, (uint32_t)(2 * length), match.entry},
            .detail = {.value = {values + string->value_start,
                                 string->value_end - string->value_start},
                       .text = {values + match.offset, match.size},
                       .is_suppressed = is_suppressed},
            .record = {string->start, string->end},
            .record_flags = RIDDLE_RECORD_UTF16};
        if (!nul_ends_records(search)) {
            if (string->start >= line.end)
                line = (record_span){get_line_start(search, chunk, line.end, string->start),
                                     get_line_end(search, chunk, string->end)};
            extra.record = line;
            extra.record_flags = 0;
        }
        PUSH_OR_FAIL(chunk, &worker->extra_matches, extra_match, extra);
    }
}

void riddle_find_utf16_matches(const searcher *search, search_worker *worker, search_chunk *chunk) {
    find_strings(search, worker, chunk);
    if (chunk->values.size == 0 || has_failed(chunk))
        return;
    riddle_collect_matches(search, worker, chunk, array_to_bytes(&chunk->values));
    add_matches(search, worker, chunk, &worker->found, false);
    add_matches(search, worker, chunk, &worker->suppressed, true);
}
