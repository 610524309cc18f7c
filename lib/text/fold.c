#include "text/fold.h"

#include <wctype.h>

#include "text/bulk.h"
#include "text/utf8.h"

static uint32_t fold_code(locale_t unicode, uint32_t code) {
    uint32_t upper = towupper_l(code, unicode);
    uint32_t lower = towlower_l(upper, unicode);
    /* The Kelvin sign's lower case is k, but k's upper case is K: they are different letters. */
    bool prefers_lower =
        towupper_l(lower, unicode) == upper && utf8_encoded_size(lower) <= utf8_encoded_size(upper);
    uint32_t folded = prefers_lower ? lower : upper;
    return utf8_encoded_size(folded) <= utf8_encoded_size(code) ? folded : code;
}

/* Marks a (lead, second) byte pair as possibly needing folding. Each flag covers one high nibble
 * of the lead, which keeps the table lookup exact in every kernel. For two-byte characters it
 * also covers one range of the second byte, which separates the capitals of Latin-1 and Cyrillic
 * from their lower case. */
static void flag_pair(riddle_case_folder *case_folder, uint8_t lead, uint8_t second) {
    unsigned range = second < 0xa0 ? 0 : second < 0xb0 ? 1 : 2;
    unsigned flag = lead < 0xd0 ? range : lead < 0xe0 ? 3 + range : lead < 0xf0 ? 6 : 7;
    byte_table_add(&case_folder->leads, lead, (uint8_t)(1U << flag));
    byte_table_add(&case_folder->seconds, second, (uint8_t)(1U << flag));
}

void riddle_case_folder_init(riddle_case_folder *case_folder, const riddle_charset *charset,
                             bool to_ascii_only) {
    *case_folder = (riddle_case_folder){.charset = *charset};
    if (!charset->unicode)
        return;
    for (uint32_t code = 0x80; code < 0x800; code++) {
        uint32_t folded = fold_code(charset->unicode, code);
        case_folder->below_0x800[code] = (uint16_t)folded;
        if (folded != code && (folded < 0x80 || !to_ascii_only))
            flag_pair(case_folder, (uint8_t)(0xc0 | code >> 6), (uint8_t)(0x80 | (code & 0x3f)));
    }
    if (to_ascii_only)
        return;
    /* Longer characters have case only after these leads: not in the scripts of India or CJK. */
    static const uint8_t cased_leads[] = {0xe1, 0xe2, 0xea, 0xef, 0xf0};
    for (size_t i = 0; i < COUNT_OF(cased_leads); i++)
        for (uint8_t second = 0x80; second < 0xc0; second++)
            flag_pair(case_folder, cased_leads[i], second);
}

/* Text being folded in place. Bytes before `moved_to` have moved down by `removed_size`. */
typedef struct {
    uint8_t *text;
    size_t size, moved_to, removed_size;
    fold_shifts *shifts;
} fold_state;

static void move_down_to(fold_state *state, size_t offset) {
    if (state->removed_size)
        memmove(state->text + state->moved_to - state->removed_size, state->text + state->moved_to,
                offset - state->moved_to);
    state->moved_to = offset;
}

static void fold_any_char(const riddle_case_folder *case_folder, fold_state *state, size_t offset) {
    utf8_char original = utf8_decode_first(state->text + offset, state->size - offset);
    if (original.size < 2)
        return;
    uint32_t code = fold_code(case_folder->charset.unicode, original.code);
    uint32_t size = utf8_encoded_size(code);
    utf8_encode(state->text + offset, code);
    if (size == original.size)
        return;
    move_down_to(state, offset + size);
    state->moved_to = offset + original.size;
    state->removed_size += original.size - size;
    if (state->shifts)
        state->shifts->items[state->shifts->count++] = (fold_shift){
            (uint32_t)(state->moved_to - state->removed_size), (uint32_t)state->removed_size};
}

static inline void fold_char(const riddle_case_folder *case_folder, fold_state *state,
                             size_t offset) {
    uint8_t *bytes = state->text + offset;
    if (bytes[0] < 0xe0 && offset + 1 < state->size && utf8_is_continuation(bytes[1])) {
        uint32_t code = case_folder->below_0x800[(bytes[0] & 0x1f) << 6 | (bytes[1] & 0x3f)];
        if (code >= 0x80) {
            bytes[0] = (uint8_t)(0xc0 | code >> 6);
            bytes[1] = (uint8_t)(0x80 | (code & 0x3f));
            return;
        }
    }
    fold_any_char(case_folder, state, offset);
}

size_t riddle_fold(const riddle_case_folder *case_folder, uint8_t *folded, const uint8_t *text,
                   size_t size, fold_shifts *shifts) {
    riddle_kernel kernel = case_folder->charset.kernel;
    if (shifts)
        shifts->count = 0;
    bool all_ascii = DISPATCH_KERNEL(kernel, riddle_lower_ascii)(folded, text, size);
    if (all_ascii || !case_folder->charset.unicode)
        return size;

    fold_state state = {.text = folded, .size = size, .shifts = shifts};
    uint16_t leads[BULK_POSITIONS_CAPACITY];
    for (size_t position = 0; position < size; position += BULK_BLOCK_SIZE - 1) {
        /* A character that was shortened may have extended into this block. */
        size_t from = max_size(position, state.moved_to);
        size_t to = min_size(size, position + BULK_BLOCK_SIZE);
        size_t count = DISPATCH_KERNEL(kernel, riddle_find_pairs)(
            folded + from, to - from, &case_folder->leads, &case_folder->seconds, leads);
        for (size_t i = 0; i < count; i++)
            fold_char(case_folder, &state, from + leads[i]);
    }
    move_down_to(&state, size);
    return size - state.removed_size;
}

/* Counts the shifts at or before `offset`, which is in the original or the folded text. */
static size_t count_shifts_up_to(const fold_shifts *shifts, size_t offset, bool in_original) {
    size_t low = 0, high = shifts->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        fold_shift shift = shifts->items[middle];
        if (shift.offset + (in_original ? shift.removed_size : 0) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t riddle_get_unfolded_offset(const fold_shifts *shifts, size_t offset) {
    size_t shift_count = count_shifts_up_to(shifts, offset, false);
    return shift_count ? offset + shifts->items[shift_count - 1].removed_size : offset;
}

size_t riddle_get_folded_offset(const fold_shifts *shifts, size_t original) {
    size_t shift_count = count_shifts_up_to(shifts, original, true);
    size_t offset = shift_count ? original - shifts->items[shift_count - 1].removed_size : original;
    /* An offset inside a shortened character maps to before that character's end. */
    return shift_count < shifts->count ? min_size(offset, shifts->items[shift_count].offset - 1)
                                       : offset;
}
