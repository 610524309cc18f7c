#include "pcap/cleartext.h"

#include "text/domain.h"

enum { MAX_CARRY_OVER = 64 << 10 };

/* No domain, URL or e-mail address contains such a byte. */
static bool is_token_delimiter(uint8_t byte) {
    return byte <= ' ' || byte == '"' || byte == '<' || byte == '>';
}

/* Whether the last byte of `text`, which follows `carried`, is part of a soft line break of
 * quoted-printable. The scanner joins a token across one. */
static bool ends_in_soft_break(span carried, span text) {
    uint8_t last = text.end[-1];
    if (last != '\r' && last != '\n')
        return false;
    byte_history before = extend_history(extend_history(0, carried), text) >> 8;
    before >>= last == '\n' && (uint8_t)before == '\r' ? 8 : 0;
    return (uint8_t)before == '=';
}

/* Returns the end of the last complete token or line of `text`, or its start if it has none. */
static const uint8_t *find_last_boundary(const search_context *search, span carried, span text) {
    for (;; text.end--) {
        if (search->scans_whole_lines) {
            const uint8_t *newline = memrchr(text.start, '\n', span_size(text));
            text.end = newline ? newline + 1 : text.start;
        }
        while (!is_empty(text) && !is_token_delimiter(text.end[-1]))
            text.end--;
        if (is_empty(text) || !ends_in_soft_break(carried, text))
            return text.end;
    }
}

/* For a token that is too long to buffer: returns a split that leaves any domain whole. */
static const uint8_t *find_forced_boundary(span text) {
    const uint8_t *end = text.end;
    while (end > text.start && text.end - end <= MAX_DOMAIN_SIZE &&
           (is_label_byte(end[-1]) || end[-1] == '.'))
        end--;
    return end;
}

static void add_cleartext(stream_context *context, const packet *source, const char *location,
                          span text, bool is_continued) {
    field_description description = {
        .location = location, .type = FIELD_CLEARTEXT, .searched_types = TOKEN_TYPES};
    add_field(context->search->current_batch, source, &description, text, is_continued);
}

/* The buffered bytes are a field of their own, so that a token that ends in them keeps its frame.
 */
static void add_carry_over(stream_context *context, stream_buffer *carry_over,
                           const flow_endpoints *endpoints, const char *location,
                           bool is_continued) {
    if (!carry_over || !carry_over->size)
        return;
    add_cleartext(context, &(packet){.endpoints = *endpoints, .frame = carry_over->last_frame},
                  location, get_buffered_bytes(carry_over), is_continued);
    carry_over->size = 0;
}

void stream_cleartext(stream_context *context, stream_buffer **carry_over, const packet *source,
                      const char *location, span text) {
    if (!searches_for(context->search, TOKEN_TYPES) || is_empty(text))
        return;
    span carried = get_buffered_bytes(*carry_over);
    const uint8_t *boundary = find_last_boundary(context->search, carried, text);
    size_t kept_size = boundary == text.start ? span_size(carried) : 0;
    bool is_too_long = kept_size + (size_t)(text.end - boundary) > MAX_CARRY_OVER;
    if (is_too_long)
        boundary = find_forced_boundary(text);
    if (boundary > text.start || kept_size + span_size(text) > 2 * MAX_CARRY_OVER) {
        add_carry_over(context, *carry_over, &source->endpoints, location, true);
        add_cleartext(context, source, location, (span){text.start, boundary}, false);
    }
    if (boundary < text.end)
        append_to_stream_buffer(context, carry_over, (span){boundary, text.end}, source->frame);
}

void flush_cleartext(stream_context *context, stream_buffer **carry_over,
                     const flow_endpoints *endpoints, const char *location) {
    add_carry_over(context, *carry_over, endpoints, location, false);
    free_stream_buffer(context, carry_over);
}
