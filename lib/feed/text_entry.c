#include "feed/text_entry.h"

#include <stdlib.h>
#include <unictype.h>
#include <uninorm.h>

#include "record/padding.h"
#include "text/utf8.h"

enum { NORMAL_FORM_COUNT = 2 };

/* Whether normalization may change text that has this character. */
static bool affects_normal_form(uint32_t code) {
    bool is_basic_cyrillic = code >= 0x410 && code < 0x450 && (code & 0x1f) != 0x19; /* not й */
    if (code < 0xc0 || is_basic_cyrillic)
        return false;
    ucs4_t decomposition[UC_DECOMPOSITION_MAX_LENGTH];
    bool is_hangul_jamo = code >= 0x1100 && code < 0x1200;
    return is_hangul_jamo || uc_canonical_decomposition(code, decomposition) > 0 ||
           uc_is_general_category_withtable(code, UC_CATEGORY_MASK_M);
}

static void emit_variant(feed_parser *parser, span text) {
    riddle_emit_item(parser, &(feed_item){.role = ITEM_VARIANT,
                                          .tag = (uint32_t)(parser->statistics.entry_count - 1),
                                          .key.bytes = span_to_bytes(text)});
}

/* Latin letters, Cyrillic letters and Hangul syllables are their own NFC. */
static bool is_composed(uint32_t code) {
    return code < 0x300 || (code >= 0x400 && code < 0x483) || (code >= 0xac00 && code < 0xd7a4);
}

static void emit_normal_forms(feed_parser *parser, span text, bool is_nfc) {
    uint8_t buffers[NORMAL_FORM_COUNT][256], *forms[NORMAL_FORM_COUNT] = {};
    span previous = text;
    for (size_t i = is_nfc; i < NORMAL_FORM_COUNT; i++) {
        size_t size = sizeof buffers[i];
        forms[i] = u8_normalize(i ? UNINORM_NFD : UNINORM_NFC, text.start, span_size(text),
                                buffers[i], &size);
        if (!forms[i]) {
            riddle_check_status(parser, RIDDLE_ERROR_MEMORY);
            continue;
        }
        span form = {forms[i], forms[i] + size};
        if (!are_spans_equal(form, text) && !are_spans_equal(form, previous))
            emit_variant(parser, form);
        previous = form;
    }
    for (size_t i = 0; i < NORMAL_FORM_COUNT; i++)
        if (forms[i] != buffers[i])
            free(forms[i]);
}

/* Returns `text` with plain spaces and without invisible marks. */
static span make_plain_form(feed_parser *parser, span text) {
    uint8_t *start = reserve_scratch(parser, &parser->plain_form, span_size(text)), *output = start;
    while (start && !is_empty(text)) {
        utf8_char next = utf8_decode_first(text.start, span_size(text));
        span bytes = consume_bytes(&text, next.size);
        if (is_unicode_space(next.code))
            *output++ = ' ';
        else if (!is_invisible_mark(next.code))
            output = copy_span(output, bytes);
    }
    return (span){start, output};
}

/* A character of two bytes is "simple" if it is its own NFC, combines with no earlier character,
 * and is in the plain form. The only variant of a text of those and ASCII is its NFD, which is the
 * concatenation of its characters' NFDs. */
typedef struct {
    uint8_t bytes[7]; /* the NFD */
    uint8_t size;     /* of the NFD; 0 if not computed yet; or NOT_SIMPLE */
} decomposition;

enum { TWO_BYTE_CODE_LIMIT = 0x800, NOT_SIMPLE = UINT8_MAX, MAX_NFD_GROWTH = 3 };

static decomposition decompose_character(uint32_t code, const uint8_t character[2]) {
    uint8_t composed[16], decomposed[16];
    size_t composed_size = sizeof composed, size = sizeof decomposed;
    /* The buffers suffice for one character, so neither call allocates. */
    if (uc_combining_class(code) != UC_CCC_NR || is_unicode_space(code) ||
        is_invisible_mark(code) ||
        !u8_normalize(UNINORM_NFC, character, 2, composed, &composed_size) ||
        !u8_normalize(UNINORM_NFD, character, 2, decomposed, &size) || composed_size != 2 ||
        memcmp(composed, character, 2) != 0 || size > 2 * (size_t)MAX_NFD_GROWTH)
        return (decomposition){.size = NOT_SIMPLE};
    decomposition result = {.size = (uint8_t)size};
    memcpy(result.bytes, decomposed, size);
    return result;
}

bool riddle_emit_simple_variant(feed_parser *parser, span text) {
    const uint8_t *next = find_non_ascii(text), *copied_end = text.start;
    if (next == text.end || *next >= 0xe0)
        return next == text.end;
    decomposition *cache = (decomposition *)reserve_scratch(parser, &parser->decompositions,
                                                            TWO_BYTE_CODE_LIMIT * sizeof *cache);
    uint8_t *start = reserve_scratch(parser, &parser->plain_form,
                                     MAX_NFD_GROWTH * span_size(text) + sizeof *cache);
    if (!cache || !start)
        return true;
    uint8_t *output = start;
    while (next < text.end) {
        if (*next < 0xc2 || *next >= 0xe0 || next + 1 == text.end || !utf8_is_continuation(next[1]))
            return false;
        uint32_t code = (next[0] & 0x1fU) << 6 | (next[1] & 0x3fU);
        if (cache[code].size == 0)
            cache[code] = decompose_character(code, next);
        if (cache[code].size == NOT_SIMPLE)
            return false;
        if (cache[code].size > 2) {
            output = copy_span(output, (span){copied_end, next});
            output = (uint8_t *)memcpy(output, &cache[code], sizeof *cache) + cache[code].size;
            copied_end = next + 2;
        }
        next += 2;
        if (next < text.end && *next < 0x80)
            next = find_non_ascii((span){next, text.end});
    }
    if (output > start)
        emit_variant(parser, (span){start, copy_span(output, (span){copied_end, text.end})});
    return true;
}

void riddle_emit_variants(feed_parser *parser, span text) {
    bool has_normal_forms = false, has_plain_form = false, is_nfc = true;
    for (span rest = text; !is_empty(rest);) {
        /* ASCII and the CJK ideographs, U+4000 to U+9FFF, have no other form. */
        if (*rest.start < 0x80 || (*rest.start >= 0xe4 && *rest.start <= 0xe9)) {
            rest.start += *rest.start < 0x80 ? 1 : 3;
            continue;
        }
        utf8_char next = utf8_decode_first(rest.start, span_size(rest));
        rest.start += next.size;
        is_nfc &= is_composed(next.code);
        has_normal_forms = has_normal_forms || affects_normal_form(next.code);
        has_plain_form |= is_unicode_space(next.code) || is_invisible_mark(next.code);
    }
    if (has_normal_forms)
        emit_normal_forms(parser, text, is_nfc);
    span plain = has_plain_form ? make_plain_form(parser, text) : (span){};
    if (is_empty(plain))
        return;
    emit_variant(parser, plain);
    if (has_normal_forms)
        emit_normal_forms(parser, plain, is_nfc);
}

parse_outcome riddle_emit_text(feed_parser *parser, span text, span label) {
    riddle_emit_entry(parser, &(list_key){.type = RIDDLE_TEXT, .bytes = span_to_bytes(text)},
                      label);
    if (!parser->format->is_exact && !riddle_emit_simple_variant(parser, text) &&
        riddle_require_utf8(parser, text))
        riddle_emit_variants(parser, text);
    return OUTCOME_READ;
}
