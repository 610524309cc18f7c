#include "analyze/analyze.h"

#include <stdckdint.h>

#include "common/input.h"
#include "common/list_file.h"
#include "common/message.h"
#include "record/excerpt.h"
#include "riddle/families.h"
#include "riddle/map.h"
#include "text/ascii.h"

/* A prime far from any power of two, which would keep the strings' patterns. */
static constexpr uint64_t FOLDING_MODULUS = 0xd6e8feb86659fd99;

/* Decimal, or hex after 0x, within 64 bits. A negative one is its two's complement. */
static bool parse_integer(riddle_bytes line, uint64_t *value) {
    const uint8_t *next = line.data, *end = next + line.size;
    while (next < end && is_blank(*next))
        next++;
    while (next < end && is_blank(end[-1]))
        end--;
    bool is_negative = next < end && *next == '-';
    next += is_negative;
    bool is_hex = end - next > 2 && next[0] == '0' && (next[1] | 0x20) == 'x';
    uint64_t base = is_hex ? 16 : 10, number = 0;
    if (next == end)
        return false;
    for (next += is_hex ? 2 : 0; next < end; next++) {
        unsigned digit = digit_value(*next);
        if (digit >= base || ckd_mul(&number, number, base) || ckd_add(&number, number, digit))
            return false;
    }
    *value = is_negative ? -number : number;
    return !is_negative || number <= UINT64_C(1) << 63;
}

/* Returns whether all keys are integers. Fails if only most are, since a title line would
 * otherwise silently turn them all into strings. */
static bool parse_integers(key_set *keys, const char *name) {
    size_t invalid_count = 0, first_invalid = 0;
    for (size_t i = keys->count; i-- > 0;) {
        if (!parse_integer(BUFFER_ITEMS(&keys->strings, riddle_bytes)[i],
                           &BUFFER_ITEMS(&keys->numbers, uint64_t)[i])) {
            invalid_count++;
            first_invalid = i;
        }
    }
    if (invalid_count && 2 * invalid_count < keys->count) {
        riddle_bytes line = BUFFER_ITEMS(&keys->strings, riddle_bytes)[first_invalid];
        fail("%s: most keys are 64-bit integers, but not '%s'; remove it, or give --strings", name,
             riddle_make_excerpt(span_from_bytes(line)).text);
    }
    return invalid_count == 0;
}

static void keep_if_new(void *context, size_t index, uint64_t *, bool is_new) {
    key_set *keys = context;
    size_t kept = index - keys->duplicate_count;
    keys->duplicate_count += !is_new;
    BUFFER_ITEMS(&keys->numbers, uint64_t)[kept] = BUFFER_ITEMS(&keys->numbers, uint64_t)[index];
    BUFFER_ITEMS(&keys->strings, riddle_bytes)
    [kept] = BUFFER_ITEMS(&keys->strings, riddle_bytes)[index];
}

static void remove_duplicates(key_set *keys) {
    riddle_map *seen;
    fail_unless_ok(
        riddle_map_new(&seen, keys->are_integers ? RIDDLE_KEYS_U64 : RIDDLE_KEYS_BYTES, nullptr));
    fail_unless_ok(keys->are_integers
                       ? riddle_map_update_many_u64(seen, BUFFER_ITEMS(&keys->numbers, uint64_t),
                                                    keys->count, keep_if_new, keys)
                       : riddle_map_update_many_bytes(seen,
                                                      BUFFER_ITEMS(&keys->strings, riddle_bytes),
                                                      keys->count, keep_if_new, keys));
    riddle_map_free(seen);
    keys->count -= keys->duplicate_count;
}

void read_keys(key_set *keys, const char *path, bool as_strings) {
    *keys = (key_set){.lines = check_allocation(riddle_entries_new())};
    read_list_file(keys->lines, path,
                   (list_reading){false, "is it an archive, or UTF-16 without a byte order mark?"});
    keys->count = riddle_entries_count(keys->lines);
    if (keys->count == 0)
        fail("%s: there are no keys; give one on each line", get_display_name(path));
    riddle_bytes *strings = buffer_extend(&keys->strings, keys->count * sizeof *strings);
    uint64_t *numbers = buffer_extend(&keys->numbers, keys->count * sizeof *numbers);
    for (size_t i = 0; i < keys->count; i++)
        strings[i] = riddle_entries_get(keys->lines, i);
    keys->are_integers = !as_strings && parse_integers(keys, get_display_name(path));
    remove_duplicates(keys);
    for (size_t i = 0; i < keys->count && !keys->are_integers; i++)
        numbers[i] = riddle_hash_radix(strings[i], 256, FOLDING_MODULUS);
}

void free_keys(key_set *keys) {
    buffer_free(&keys->numbers);
    buffer_free(&keys->strings);
    riddle_entries_free(keys->lines);
}
