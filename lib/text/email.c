#include "text/email.h"

#include "text/url_escape.h"

static_assert(MAX_EMAIL_SIZE + 0 <= DOMAIN_BUFFER_SIZE);

static bool is_local_byte(uint8_t byte) {
    return is_plain_local_byte(byte) || is_rare_local_byte(byte);
}

/* Consumes the local part and its @. Returns the size of the output, or 0 if the part is invalid.
 */
static size_t write_local_part(uint8_t *output, span *text) {
    for (size_t size = 0; size <= MAX_LOCAL_PART_SIZE && !is_empty(*text); size++) {
        url_char next = decode_url_char(*text);
        if (next.value != '@' && (next.value >= 0x80 || !is_local_byte((uint8_t)next.value)))
            next = (url_char){.value = *text->start, .size = 1};
        uint8_t byte = (uint8_t)next.value;
        text->start += next.size;
        output[size] = to_lower(byte);
        if (byte == '@')
            return size ? size + 1 : 0;
        if (byte < 0x80 && !is_local_byte(byte))
            break;
    }
    return 0;
}

span riddle_normalize_email(span text, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    consume_prefix(&text, "mailto:");
    size_t size = write_local_part(buffer, &text);
    if (size == 0)
        return (span){buffer, buffer};
    uint8_t domain_buffer[DOMAIN_BUFFER_SIZE];
    normalized_domain domain = riddle_normalize_domain(text, domain_buffer);
    if (!domain.is_whole || !has_letter_after_dot(domain.name))
        return (span){buffer, buffer};
    return (span){buffer, mempcpy(buffer + size, domain.name.start, span_size(domain.name))};
}
