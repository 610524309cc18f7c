#include "text/charset.h"

#include <wctype.h>

#include "text/utf8.h"

riddle_status riddle_charset_open(riddle_charset *charset, bool utf8) {
    *charset = (riddle_charset){.kernel = riddle_kernel_select()};
    if (!utf8)
        return RIDDLE_OK;
    charset->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return charset->unicode ? RIDDLE_OK : RIDDLE_ERROR_LOCALE;
}

void riddle_charset_close(riddle_charset *charset) {
    if (charset->unicode)
        freelocale(charset->unicode);
    charset->unicode = (locale_t)0;
}

static bool is_word_char(const riddle_charset *charset, utf8_char character) {
    return character.size && iswalnum_l(character.code, charset->unicode);
}

bool riddle_starts_with_word_char(const riddle_charset *charset, const uint8_t *text, size_t size) {
    if (size == 0)
        return false;
    if (text[0] < 0x80 || !charset->unicode)
        return is_ascii_word_byte(text[0]);
    return is_word_char(charset, utf8_decode_first(text, size));
}

bool riddle_ends_with_word_char(const riddle_charset *charset, const uint8_t *text, size_t size) {
    if (size == 0)
        return false;
    if (text[size - 1] < 0x80 || !charset->unicode)
        return is_ascii_word_byte(text[size - 1]);
    return is_word_char(charset, utf8_decode_last(text, size));
}
