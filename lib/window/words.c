#include "window/words.h"

#include <wctype.h>

#include "text/utf8.h"

typedef enum { CLASS_SEPARATOR, CLASS_LETTER, CLASS_IDEOGRAPH } character_class;

static bool is_chinese_or_japanese(uint32_t code) {
    return (code >= 0x3005 && code <= 0x30ff) || (code >= 0x31f0 && code <= 0x31ff) ||
           (code >= 0x3400 && code <= 0x9fff) || (code >= 0xf900 && code <= 0xfaff) ||
           (code >= 0xff66 && code <= 0xff9f) || (code >= 0x20000 && code <= 0x3ffff);
}

static character_class classify_character(const riddle_charset *charset, uint32_t code) {
    bool is_combining_accent = code >= 0x300 && code < 0x370;
    if (!is_combining_accent && !iswalnum_l(code, charset->unicode))
        return CLASS_SEPARATOR;
    return is_chinese_or_japanese(code) ? CLASS_IDEOGRAPH : CLASS_LETTER;
}

riddle_status riddle_word_splitter_init(word_splitter *splitter) {
    riddle_status status = riddle_charset_open(&splitter->charset, true);
    if (status != RIDDLE_OK)
        return status;
    riddle_case_folder_init(&splitter->case_folder, &splitter->charset, false);
    for (uint32_t code = 0; code < COUNT_OF(splitter->classes); code++)
        splitter->classes[code] = (uint8_t)classify_character(&splitter->charset, code);
    return RIDDLE_OK;
}

void riddle_word_splitter_destroy(word_splitter *splitter) {
    riddle_charset_close(&splitter->charset);
}

static void classify_non_ascii(const word_splitter *splitter, const uint8_t *text,
                               size_t group_count, word_bitmaps *bitmaps) {
    for (word_bitmaps *group = bitmaps; group < bitmaps + group_count; group++, text += 64) {
        for (uint64_t remaining = group->non_ascii; remaining;) {
            unsigned bit = count_trailing_zeros(remaining);
            utf8_char character = utf8_decode_first(text + bit, UTF8_MAX_SIZE);
            uint64_t bytes = low_bit_mask(max_size(character.size, 1));
            remaining &= ~(bytes << bit);
            character_class class = character.code < COUNT_OF(splitter->classes)
                                        ? splitter->classes[character.code]
                                        : classify_character(&splitter->charset, character.code);
            if (class == CLASS_SEPARATOR)
                continue;
            /* The character may continue in the next group. */
            uint64_t splits = class == CLASS_IDEOGRAPH ? bytes + 2 : 0;
            group[0].in_word |= bytes << bit;
            group[0].splits |= splits << bit;
            group[1].in_word |= bytes >> 1 >> (63 - bit);
            group[1].splits |= splits >> 1 >> (63 - bit);
        }
    }
}

bool riddle_split_words(const word_splitter *splitter, riddle_bytes text, word_list *words) {
    size_t group_count = text.size / 64 + 2;
    uint8_t *folded = array_reserve(&words->folded, 64 * group_count);
    word_bitmaps *bitmaps =
        (word_bitmaps *)array_reserve(&words->bitmaps, group_count * sizeof *bitmaps);
    uint32_t *starts =
        (uint32_t *)array_reserve(&words->starts, (text.size / 2 + 16) * sizeof *starts);
    words->shifts.items =
        (fold_shift *)array_reserve(&words->shift_storage, text.size / 2 * sizeof(fold_shift));
    if (!folded || !bitmaps || !starts || !words->shifts.items)
        return false;
    size_t size = riddle_fold(&splitter->case_folder, folded, text.data, text.size, &words->shifts);
    memset(folded + size, 0, 64 * group_count - size);
    riddle_kernel kernel = splitter->charset.kernel;
    DISPATCH_KERNEL(kernel, riddle_classify_ascii)(folded, group_count, bitmaps);
    classify_non_ascii(splitter, folded, group_count - 1, bitmaps);
    words->count = DISPATCH_KERNEL(kernel, riddle_find_word_starts)(bitmaps, group_count, starts);
    return true;
}

void riddle_word_list_destroy(word_list *words) {
    array_free(&words->folded);
    array_free(&words->shift_storage);
    array_free(&words->bitmaps);
    array_free(&words->starts);
}
