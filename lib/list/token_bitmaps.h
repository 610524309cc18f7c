/* The first stage of token_runs_kernel.c: bitmaps of the byte classes in a block of text, and from
 * those the candidates of each rule. */
#ifndef RIDDLE_LIST_TOKEN_BITMAPS_H
#define RIDDLE_LIST_TOKEN_BITMAPS_H

#include "base/simd.h"
#include "list/token_runs.h"

/* In a bitmap, word 0 stays 0, word 1 is for the 64 bytes before the block, and the block's words
 * follow. */
enum {
    BLOCK_SIZE = RUN_BLOCK_SIZE,
    FIRST_WORD = 2,
    BITMAP_WORD_COUNT = FIRST_WORD + BLOCK_SIZE / 64
};

typedef uint64_t block_bitmap[BITMAP_WORD_COUNT];

typedef struct {
    const uint8_t *bytes; /* with 64 readable bytes on each side, which are 0 outside the text */
    size_t offset, word_count;
    bool has_non_ascii; /* in the block or within 64 bytes of it, which is more than a label */
    bool may_have_root_label, may_have_escape;
    block_bitmap dots, colons, hex_bytes, at_signs, escapes, name_bytes, host_followers;
    block_bitmap letters; /* and the other bytes from 0x40 on, which is cheaper to test */
    block_bitmap candidates, scratch;
} text_block;

/* For the stages after classify_bytes, during which memory would otherwise be idle. */
ALWAYS_INLINE void prefetch_next_block(const text_block *block, size_t index) {
    __builtin_prefetch(block->bytes + BLOCK_SIZE + PREFETCH_DISTANCE + index);
}

/* Row l has bit h for the byte 0xhl. */
static const byte_set name_bytes = {{0xa8, 0xf8, 0xf8, 0xf8, 0xf8, 0xf8, 0xf8, 0xf8, 0xf8, 0xf8,
                                     0xf0, 0x50, 0x50, 0x54, 0x54, 0x70},
                                    true};
static const byte_set ipv4_bytes = {{8, 8, 8, 8, 8, 8, 8, 8, 8, 8, [14] = 4}, false};
static const byte_set ipv6_bytes = {{8, 0x58, 0x58, 0x58, 0x58, 0x58, 0x58, 8, 8, 8, 8, [14] = 4},
                                    false};
static const byte_set hex_bytes = {{8, 0x58, 0x58, 0x58, 0x58, 0x58, 0x58, 8, 8, 8, 8}, false};
/* % & : \ / ? */
static const byte_set host_followers = {{[5] = 4, [6] = 4, [10] = 8, [12] = 0x20, [15] = 0xc},
                                        false};

/* A simd_bytes whose operators work on single bytes. */
typedef uint8_t byte_vector __attribute__((vector_size(SIMD_WIDTH)));

/* Marks %, & and \. The equals sign is too common for that, so it is marked only before a line end
 * and where the next two bytes may be a digit and a capital letter, as in =2E and =C3. */
ALWAYS_INLINE byte_vector mark_escapes(byte_vector first, byte_vector second, byte_vector third) {
    typedef int8_t signed_vector __attribute__((vector_size(SIMD_WIDTH)));
    return (byte_vector)(((signed_vector)(first + (INT8_MAX - '&')) >= INT8_MAX - 1) |
                         (first == '\\') |
                         ((first == '=') & (((signed_vector)second <= '\r') |
                                            ((signed_vector)(second ^ third) >= ('0' ^ '@')))));
}

/* One pass sets the bitmaps that `rules` need. */
ALWAYS_INLINE void classify_bytes(text_block *restrict block, unsigned rules) {
    const unsigned name_rules = 1 << RUNS_OF_DOMAINS | 1 << RUNS_OF_HOSTS;
    simd_set hex = simd_set_load(&hex_bytes), names = simd_set_load(&name_bytes),
             followers = simd_set_load(&host_followers);
    byte_vector all = {}, root_labels = {};
    uint64_t all_escapes = 0;
    const uint8_t *group = block->bytes - 64;
    for (size_t word = 1, end = FIRST_WORD + block->word_count; word < end; word++, group += 64) {
        __builtin_prefetch(group + PREFETCH_DISTANCE);
        simd_bytes letters[SIMD_PARTS], at_signs[SIMD_PARTS], escapes[SIMD_PARTS];
        for (size_t part = 0; part < SIMD_PARTS; part++) {
            byte_vector bytes = (byte_vector)simd_load(group + part * SIMD_WIDTH),
                        next = (byte_vector)simd_load(group + part * SIMD_WIDTH + 1);
            letters[part] = (simd_bytes)(bytes | (bytes + bytes));
            at_signs[part] = (simd_bytes)(bytes == '@');
            all |= bytes;
            escapes[part] = (simd_bytes)mark_escapes(
                bytes, next, (byte_vector)simd_load(group + part * SIMD_WIDTH + 2));
            if (rules & 1 << RUNS_OF_ROOT_LABELS)
                root_labels |= (byte_vector)((bytes == '(') & (next == '0'));
        }
        all_escapes |= block->escapes[word] = simd_high_bits(escapes);
        if (rules & (name_rules | 1 << RUNS_OF_IPV4))
            block->dots[word] = simd_find_byte(group, '.');
        if (rules & (1 << RUNS_OF_IPV6 | 1 << RUNS_OF_MAPPED))
            block->colons[word] = simd_find_byte(group, ':');
        if (rules & 1 << RUNS_OF_HEX)
            block->hex_bytes[word] = simd_find_members(group, &hex);
        if (rules & 1 << RUNS_OF_DOMAINS)
            block->letters[word] = simd_high_bits(letters);
        if (rules & 1 << RUNS_OF_AT_SIGNS)
            block->at_signs[word] = simd_high_bits(at_signs);
        if (rules & 1 << RUNS_OF_HOSTS) {
            block->name_bytes[word] = simd_find_members(group, &names);
            block->host_followers[word] = simd_find_members(group, &followers);
        }
    }
    for (size_t part = 0; part < SIMD_PARTS; part++)
        all |= (byte_vector)simd_load(group + part * SIMD_WIDTH);
    block->has_non_ascii = rules & (name_rules | 1 << RUNS_OF_AT_SIGNS) &&
                           simd_high_bits((simd_bytes[SIMD_PARTS]){(simd_bytes)all});
    block->may_have_escape = all_escapes;
    block->may_have_root_label = simd_high_bits((simd_bytes[SIMD_PARTS]){(simd_bytes)root_labels});
}

/* Adds to `dots` the last byte of each U+3002, U+FF0E and U+FF61 that precedes an ASCII byte, and
 * of a few other characters. */
ALWAYS_INLINE void add_wide_dots(text_block *block) {
    const uint8_t *group = block->bytes - 64;
    for (size_t word = 1; word < FIRST_WORD + block->word_count; word++, group += 64) {
        simd_bytes next[SIMD_PARTS];
        simd_load_group(next, group + 1);
        block->dots[word] |= (simd_find_byte(group, 0x82) | simd_find_byte(group, 0x8e) |
                              simd_find_byte(group, 0xa1)) &
                             ~simd_high_bits(next);
    }
}

// NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): a rule reads only its own bitmaps

/* Shifts the bitmap forward by `count` positions. Reads bits[-1]. */
ALWAYS_INLINE uint64_t shift_bits(const uint64_t *bits, unsigned count) {
    return bits[0] << count | bits[-1] >> (64 - count);
}

/* Keeps the `separators` that come 2 to `max_distance` bytes after one of `bits`. */
ALWAYS_INLINE void keep_separators_after(uint64_t *restrict kept, const uint64_t *separators,
                                         const uint64_t *bits, size_t word_count,
                                         unsigned max_distance) {
    for (size_t word = 1; word < FIRST_WORD + word_count; word++) {
        uint64_t near = 0;
        for (unsigned count = 2; count <= max_distance; count++)
            near |= shift_bits(bits + word, count);
        kept[word] = separators[word] & near;
    }
}

/* Sets `candidates` to the `separators` that come two separators after one of `bits`. */
ALWAYS_INLINE void advance_two_separators(text_block *block, const uint64_t *separators,
                                          const uint64_t *bits, unsigned max_distance) {
    keep_separators_after(block->scratch, separators, bits, block->word_count, max_distance);
    keep_separators_after(block->candidates, separators, block->scratch, block->word_count,
                          max_distance);
}

/* Marks the byte after each run of name bytes that has one after a dot. Adding that byte's bit to
 * the run's bits carries it past the run. */
ALWAYS_INLINE void mark_host_ends(text_block *block, bool needs_follower) {
    bool carry = false;
    for (size_t word = 1; word < FIRST_WORD + block->word_count; word++) {
        uint64_t after_dots = shift_bits(&block->dots[word], 1), sum;
        uint64_t members = block->name_bytes[word] & ~(block->dots[word] & after_dots);
        bool overflows = __builtin_add_overflow(members, members & after_dots, &sum);
        carry = __builtin_add_overflow(sum, carry, &sum) | overflows;
        block->candidates[word] =
            sum & ~members & (needs_follower ? block->host_followers[word] : UINT64_MAX);
    }
}

/* Keeps the last bit of each aligned group of 16 set bits. Any 32 consecutive bits fill a group. */
ALWAYS_INLINE uint64_t find_full_groups(uint64_t bits) {
    const uint64_t high_bits = UINT64_C(0x8000800080008000);
    return bits & ((bits & ~high_bits) + (high_bits >> 15)) & high_bits;
}

ALWAYS_INLINE uint64_t get_candidate_word(const text_block *block, run_rule rule, size_t word) {
    const uint8_t *group = block->bytes + 64 * (word - FIRST_WORD);
    const uint64_t *colons = &block->colons[word], *hex = &block->hex_bytes[word];
    switch (rule) {
    case RUNS_OF_IPV6:
        return block->candidates[word] | (*colons & shift_bits(colons, 1));
    case RUNS_OF_MAPPED:
        return *colons & shift_bits(colons, 5);
    case RUNS_OF_HEX:
        /* Only the first of adjacent groups counts. */
        return find_full_groups(hex[0]) &
               ~(find_full_groups(hex[0]) << 16 | find_full_groups(hex[-1]) >> 48);
    case RUNS_OF_DOMAINS:
        return block->letters[word] & shift_bits(&block->dots[word], 1);
    case RUNS_OF_ROOT_LABELS:
        return simd_find_byte(group, '(') & simd_find_byte(group + 1, '0') &
               simd_find_byte(group + 2, ')');
    case RUNS_OF_AT_SIGNS:
        return block->at_signs[word];
    case RUNS_OF_ESCAPES:
        return block->escapes[word];
    default:
        return block->candidates[word];
    }
}

/* Sets `candidates`: the few bytes, such as a letter after a dot, whose runs are worth parsing.
 * Returns whether there is any. */
ALWAYS_INLINE bool mark_candidates(const run_search *search, text_block *block, run_rule rule) {
    if (rule == RUNS_OF_IPV4)
        advance_two_separators(block, block->dots, block->dots, 4);
    if (rule == RUNS_OF_IPV6) {
        advance_two_separators(block, block->colons, block->colons, 5);
        advance_two_separators(block, block->colons, block->candidates, 5);
    }
    if (rule == RUNS_OF_HOSTS)
        mark_host_ends(block, search->urls.lacks_root_paths);
    uint64_t all = 0;
    for (size_t word = FIRST_WORD, end = word + block->word_count; word < end; word++)
        all |= block->candidates[word] = get_candidate_word(block, rule, word);
    return all;
}

// NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)

#endif
