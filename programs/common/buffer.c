#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/message.h"
#include "text/utf8.h"

void buffer_grow(buffer *bytes, size_t capacity) {
    if (!riddle_region_reserve(&bytes->region, capacity))
        fail_unless_ok(RIDDLE_ERROR_MEMORY);
}

void buffer_free(buffer *bytes) {
    array_free(bytes);
}

/* snprintf would take most of the time of -n or -b. */
void buffer_append_number(buffer *bytes, uint64_t number, size_t width) {
    size_t digits = 1;
    for (uint64_t power = 10; digits < 20 && number >= power; power *= 10)
        digits++;
    if (width > digits)
        memset(buffer_extend(bytes, width - digits), ' ', width - digits);
    uint8_t *text = buffer_extend(bytes, digits);
    for (; digits > 1; number /= 100) {
        uint32_t pair = (uint32_t)(number % 100);
        text[--digits] = (uint8_t)('0' + pair % 10);
        text[--digits] = (uint8_t)('0' + pair / 10);
    }
    if (digits)
        *text = (uint8_t)('0' + number);
}

void buffer_erase_front(buffer *bytes, size_t size) {
    array_erase_front(bytes, size);
}

void buffer_append_printable(buffer *bytes, riddle_bytes text) {
    for (span rest = span_from_bytes(text); !is_empty(rest);) {
        const uint8_t *start = rest.start;
        for (utf8_char next; !is_empty(rest); rest.start += next.size)
            if (!utf8_is_printable(next = utf8_decode_first(rest.start, span_size(rest))) &&
                next.code != '\t')
                break;
        buffer_append(bytes, start, (size_t)(rest.start - start));
        if (!is_empty(rest))
            buffer_append_format(bytes, "\\x%02x", *rest.start++);
    }
}

void buffer_append_format(buffer *bytes, const char *format, ...) {
    va_list values;
    va_start(values, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, values);
    va_end(values);
    va_start(values, format);
    vsnprintf(buffer_extend(bytes, size), size + 1, format, values);
    va_end(values);
}
