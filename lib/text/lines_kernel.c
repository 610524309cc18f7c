/* The vector pass of the line splitter. */
#include "base/simd.h"
#include "text/lines.h"

enum { BLOCK_GROUPS = BULK_BLOCK_SIZE / 64 };

/* A block as groups of 64 bytes. */
typedef struct {
    const uint8_t *text;
    size_t size, group_count;
    uint8_t tail[64];                /* the bytes after the last whole group, padded with LFs */
    uint64_t bits[BLOCK_GROUPS + 1]; /* for each group, the last bytes of its terminators */
} line_block;

/* The union of the bytes so far, and of the look-ups that show ASCII bytes outside an alphabet. */
typedef struct {
    simd_rows outside_rows;
    simd_bytes all_bytes[SIMD_PARTS], outside_bytes[SIMD_PARTS];
} alphabet_test;

ALWAYS_INLINE uint64_t scan_group(const uint8_t *group, alphabet_test *test) {
    simd_bytes parts[SIMD_PARTS];
    simd_load_group(parts, group);
    for (size_t part = 0; test && part < SIMD_PARTS; part++) {
        test->all_bytes[part] |= parts[part];
        test->outside_bytes[part] |= simd_in_rows(test->outside_rows, parts[part]);
    }
    return simd_equal_bits(parts, '\n');
}

/* Sets the bits of the LFs. `test` may be nullptr. */
ALWAYS_INLINE void find_lfs(line_block *restrict block, alphabet_test *test) {
    const uint8_t *text = block->text;
    size_t whole_count = block->size / 64, tail_size = block->size % 64;
    for (size_t i = 0; i < whole_count; i++) {
        __builtin_prefetch(text + 64 * i + PREFETCH_DISTANCE);
        block->bits[i] = scan_group(text + 64 * i, test);
    }
    if (tail_size) {
        memset(block->tail, '\n', sizeof block->tail);
        memcpy(block->tail, text + 64 * whole_count, tail_size);
        block->bits[whole_count] = scan_group(block->tail, test) & low_bit_mask(tail_size);
    }
}

/* After the first few blocks nearly none has a new byte, which is much cheaper to test than to
 * collect them. */
static void find_lfs_and_alphabet(line_block *restrict block, byte_set *alphabet) {
    byte_set_add(alphabet, '\n');
    uint8_t rows[COUNT_OF(alphabet->rows)];
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        rows[row] = (uint8_t)~alphabet->rows[row];
    alphabet_test test = {.outside_rows = simd_rows_load(rows)};
    find_lfs(block, &test);
    alphabet->has_non_ascii |= simd_high_bits(test.all_bytes) != 0;
    if (simd_nonzero_bits(test.outside_bytes))
        KERNEL(riddle_collect_bytes)(block->text, block->size, alphabet);
}

/* Sets the bit of each CR that no LF follows. Returns the number of LFs that follow a CR. */
static size_t add_bare_crs(line_block *restrict block, bool follows_cr, bool precedes_lf) {
    size_t crlf_count = 0;
    uint64_t carry = follows_cr;
    for (size_t i = 0; i < block->group_count; i++) {
        const uint8_t *group = i < block->size / 64 ? block->text + 64 * i : block->tail;
        uint64_t crs = simd_find_byte(group, '\r'), lfs = block->bits[i];
        uint64_t next_lfs = i + 1 < block->group_count ? block->bits[i + 1] : precedes_lf;
        crlf_count += popcount(lfs & (crs << 1 | carry));
        block->bits[i] = lfs | (crs & ~(lfs >> 1 | next_lfs << 63));
        carry = crs >> 63;
    }
    return crlf_count;
}

/* Writes `max_count` positions for every group, whatever its bit count, so that nothing branches.
 */
ALWAYS_INLINE size_t list_sparse_bits(const line_block *block, uint16_t *positions,
                                      size_t max_count) {
    volatile uint16_t *end = positions;
    uint64_t bits = block->bits[0];
    for (size_t i = 0, group_count = block->group_count; i < group_count; i++) {
        /* Loaded before the stores, which it would otherwise wait for; see HOISTED_LOADS. */
        uint64_t next_bits = ((const volatile uint64_t *)block->bits)[i + 1];
        size_t count = popcount(bits);
        for (size_t j = 0; j < max_count; j++, bits &= bits - 1)
            end[j] = (uint16_t)(64 * i + (unsigned)__builtin_ctzg(bits, 64));
        end += count;
        bits = next_bits;
        /* The next block, which the memory can deliver meanwhile. */
        __builtin_prefetch(block->text + block->size + 32 * i + PREFETCH_DISTANCE);
    }
    return (size_t)(end - positions);
}

static size_t list_line_ends(const line_block *block, uint16_t *positions) {
    size_t max_count = 0, total_count = 0;
    for (size_t i = 0; i < block->group_count; i++) {
        max_count = max_size(max_count, popcount(block->bits[i]));
        total_count += popcount(block->bits[i]);
    }
    return max_count <= 1   ? list_sparse_bits(block, positions, 1)
           : max_count <= 2 ? list_sparse_bits(block, positions, 2)
           : max_count <= 4 ? list_sparse_bits(block, positions, 4)
           : max_count <= 6
               ? list_sparse_bits(block, positions, 6)
               : simd_list_all_bits(positions, block->bits, block->group_count, total_count);
}

void KERNEL(riddle_scan_line_block)(line_splitter *splitter, size_t size) {
    const uint8_t *text = splitter->text + splitter->block_start;
    line_block block;
    block.text = text;
    block.size = size;
    block.group_count = div_round_up(size, 64);
    block.bits[block.group_count] = 0;
    if (splitter->collects_alphabet)
        find_lfs_and_alphabet(&block, &splitter->alphabet);
    else
        find_lfs(&block, nullptr);
    splitter->crlf_count = 0;
    if (splitter->ends == LINE_ENDS_ANY) {
        bool follows_cr = splitter->block_start > 0 && text[-1] == '\r';
        bool precedes_lf = splitter->block_start + size < splitter->size && text[size] == '\n';
        if (splitter->collects_alphabet ? byte_set_has(&splitter->alphabet, '\r')
                                        : follows_cr || memchr(text, '\r', size))
            splitter->crlf_count = add_bare_crs(&block, follows_cr, precedes_lf);
    }
    splitter->position_count = list_line_ends(&block, splitter->positions);
}
