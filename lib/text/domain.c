#include "text/domain.h"

#include <idn2.h>

#include "text/utf8.h"

/* Only non-ASCII labels go to libidn2, which rejects some real ASCII ones, such as "a--b" and "_x".
 */
static uint8_t *prepend_punycode(span label, const uint8_t *buffer, uint8_t *start) {
    char terminated[DOMAIN_BUFFER_SIZE] = {}, *ascii = nullptr;
    if (span_size(label) >= sizeof terminated || find_byte(label, '\0') != label.end)
        return nullptr;
    memcpy(terminated, label.start, span_size(label));
    /* IDNA 2003 allows characters that IDNA 2008 rejects, such as emoji. */
    if (idn2_to_ascii_8z(terminated, &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) != IDN2_OK &&
        idn2_to_ascii_8z(terminated, &ascii, IDN2_NFC_INPUT | IDN2_TRANSITIONAL) != IDN2_OK)
        return nullptr;
    size_t size = strlen(ascii);
    bool is_valid = size && size <= (size_t)(start - buffer);
    for (size_t i = 0; i < size; i++)
        is_valid &= is_label_byte((uint8_t)ascii[i]) || (ascii[i] == '.' && i && i + 1 < size);
    // NOLINTNEXTLINE(bugprone-not-null-terminated-result): names have no terminator
    start = is_valid ? memcpy(start - size, ascii, size) : nullptr;
    idn2_free(ascii);
    return start;
}

/* Consumes the last label of `text`, and writes it before `start`. Returns the new start, or
 * nullptr if the label is invalid or does not fit. */
static uint8_t *prepend_label(span *text, const uint8_t *buffer, uint8_t *start) {
    const uint8_t *next = text->end;
    uint8_t *written = start;
    while (next > text->start && written > buffer && is_label_byte(next[-1]))
        *--written = to_lower(*--next);
    if (next > text->start && next[-1] >= 0x80) {
        const uint8_t *dot = memrchr(text->start, '.', span_size(*text));
        next = dot ? dot + 1 : text->start;
        written = prepend_punycode((span){next, text->end}, buffer, start);
    }
    text->end = next;
    return written == start || (next > text->start && next[-1] != '.') ? nullptr : written;
}

/* The fast path, 14 bytes at a time. Returns false unless `text` is a valid ASCII name of eight
 * bytes or more. */
static bool copy_ascii_name(span text, uint8_t *buffer) {
    size_t size = span_size(text);
    if (size < 8 || size > MAX_DOMAIN_SIZE || *text.start == '.' || text.end[-1] == '.')
        return false;
    typedef uint64_t two_words __attribute__((vector_size(16)));
    uint64_t faults = 0;
    /* Steps overlap, so that any two dots in a row lie in one. */
    for (size_t done = 0; done + 1 < size; done += 14) {
        size_t first = min_size(done, size - 8), second = min_size(done + 7, size - 8);
        u8x16 bytes =
            (u8x16)(two_words){load_u64(text.start + first), load_u64(text.start + second)};
        bytes |= (u8x16)(bytes - 'A' < 26) & 0x20;
        two_words dots = (two_words)(bytes == '.');
        two_words bad =
            (dots & dots << 8) | ~(dots | (two_words)((bytes - 'a' < 26) | (bytes - '0' < 10) |
                                                      (bytes == '-') | (bytes == '_')));
        faults |= bad[0] | bad[1];
        memcpy(buffer + first, &bytes, 8);
        memcpy(buffer + second, (const uint8_t *)&bytes + 8, 8);
    }
    return faults == 0;
}

static normalized_domain normalize_labels(span text, uint8_t *buffer) {
    uint8_t *end = buffer + MAX_DOMAIN_SIZE, *start = end;
    for (uint8_t *label = end; (label = prepend_label(&text, buffer, label));) {
        start = label;
        if (is_empty(text))
            return (normalized_domain){{start, end}, true};
        if (label == buffer)
            break;
        *--label = *--text.end;
    }
    return (normalized_domain){{start, end}, false};
}

/* Consumes a final (SIZE)LABEL and returns the label; or returns an empty span. */
static span consume_last_prefixed_label(span *text) {
    enum { MAX_LABEL_SIZE = 63 };
    span label = {text->end, text->end};
    while (label.start > text->start && span_size(label) < MAX_LABEL_SIZE &&
           is_label_byte(label.start[-1]))
        label.start--;
    size_t prefix_size = span_size(label) < 10 ? 3 : 4;
    if (is_empty(label) || (size_t)(label.start - text->start) < prefix_size)
        return (span){text->end, text->end};
    span prefix = {label.start - prefix_size, label.start};
    if (!consume_prefix(&prefix, "(") || consume_number(&prefix, 2) != (long)span_size(label) ||
        !starts_with(prefix, ")"))
        return (span){text->end, text->end};
    text->end = label.start - prefix_size;
    return label;
}

span riddle_find_length_prefixed_name(span text) {
    span name = {text.end, text.end};
    if (consume_suffix(&text, "(0)"))
        while (!is_empty(consume_last_prefixed_label(&text)))
            name.start = text.end;
    return name;
}

static normalized_domain normalize_prefixed_labels(span text, uint8_t *buffer) {
    uint8_t *end = buffer + MAX_DOMAIN_SIZE, *start = end;
    for (span label; !is_empty(label = consume_last_prefixed_label(&text));) {
        if (span_size(label) + (start < end) > (size_t)(start - buffer))
            return (normalized_domain){{start, end}, false};
        if (start < end)
            *--start = '.';
        while (!is_empty(label))
            *--start = to_lower(*--label.end);
    }
    return (normalized_domain){{start, end}, start < end && is_empty(text)};
}

normalized_domain riddle_normalize_domain(span text, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    consume_suffix(&text, ".");
    if (copy_ascii_name(text, buffer))
        return (normalized_domain){{buffer, buffer + span_size(text)}, true};
    return consume_suffix(&text, "(0)") ? normalize_prefixed_labels(text, buffer)
                                        : normalize_labels(text, buffer);
}

span riddle_set_domain_scope(span name, domain_scope scope, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    size_t size = span_size(name);
    /* A name of the maximum size has no subdomains. */
    if (scope == DOMAIN_WITH_SUBDOMAINS || size == 0 || size >= MAX_DOMAIN_SIZE)
        return name;
    memmove(buffer + (scope == SUBDOMAINS_ONLY), name.start, size);
    buffer[scope == SUBDOMAINS_ONLY ? 0 : size] = '.';
    return (span){buffer, buffer + size + 1};
}

span riddle_mark_dropped_labels(normalized_domain domain, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    return domain.is_whole ? domain.name
                           : riddle_set_domain_scope(domain.name, SUBDOMAINS_ONLY, buffer);
}

name_char_class riddle_classify_name_char(uint32_t code) {
    /* Each row starts a range that extends to the next row. */
    static const struct {
        uint32_t first;
        name_char_class class;
    } ranges[] = {
        {0, NAME_CHAR_PUNCTUATION},
        {1, NAME_CHAR_LETTER},
        {0x80, NAME_CHAR_PUNCTUATION},
        {0xad, NAME_CHAR_LETTER}, /* soft hyphen */
        {0xae, NAME_CHAR_PUNCTUATION},
        {0xb7, NAME_CHAR_LETTER}, /* Catalan middle dot */
        {0xb8, NAME_CHAR_PUNCTUATION},
        {0xc0, NAME_CHAR_LETTER},
        {0xe00, NAME_CHAR_UNSPACED}, /* Thai, Lao, Tibetan, Myanmar */
        {0x10a0, NAME_CHAR_LETTER},
        {0x1780, NAME_CHAR_UNSPACED}, /* Khmer */
        {0x1800, NAME_CHAR_LETTER},
        {0x2000, NAME_CHAR_PUNCTUATION},
        {0x200c, NAME_CHAR_UNSPACED}, /* joiners */
        {0x200e, NAME_CHAR_PUNCTUATION},
        {0x2070, NAME_CHAR_UNSPACED}, /* superscripts, currency and letter-like symbols */
        {0x2190, NAME_CHAR_PUNCTUATION},
        {0x2600, NAME_CHAR_UNSPACED}, /* symbols, dingbats */
        {0x2c00, NAME_CHAR_LETTER},
        {0x2e00, NAME_CHAR_UNSPACED},
        {0x3000, NAME_CHAR_PUNCTUATION},
        {0x3002, NAME_CHAR_WIDE_DOT},
        {0x3003, NAME_CHAR_PUNCTUATION},
        {0x3005, NAME_CHAR_UNSPACED},
        {0x3008, NAME_CHAR_PUNCTUATION},
        {0x3020, NAME_CHAR_UNSPACED}, /* Chinese, Japanese, Korean; variation selectors */
        {0xfeff, NAME_CHAR_PUNCTUATION},
        {0xff0d, NAME_CHAR_LETTER},
        {0xff0e, NAME_CHAR_WIDE_DOT},
        {0xff0f, NAME_CHAR_PUNCTUATION},
        {0xff10, NAME_CHAR_LETTER}, /* full-width digits */
        {0xff1a, NAME_CHAR_PUNCTUATION},
        {0xff21, NAME_CHAR_LETTER}, /* full-width letters */
        {0xff5b, NAME_CHAR_PUNCTUATION},
        {0xff61, NAME_CHAR_WIDE_DOT},
        {0xff62, NAME_CHAR_UNSPACED},
        {0xfffd, NAME_CHAR_PUNCTUATION},
        {0x10000, NAME_CHAR_LETTER},
        {0x1f000, NAME_CHAR_UNSPACED}, /* emoji, rare ideographs */
    };
    size_t i = 0;
    while (i + 1 < COUNT_OF(ranges) && ranges[i + 1].first <= code)
        i++;
    return ranges[i].class;
}
