/* A bzip2 stream is a string of bits, most significant first, with no lengths:
 *
 *     "BZh" level   { BLOCK_MAGIC crc:32 header data }...   END_MAGIC combined_crc:32 padding
 *
 * So a block ends where the next magic number starts. Compressed data can contain one by chance,
 * which is why a block magic counts only before a valid header, and an end magic only before the
 * right CRC. Whatever is not understood is passed on unchanged, for the decoder to reject. */
#include "io/bzip2_splitter.h"

static constexpr uint64_t BLOCK_MAGIC = 0x314159265359;
static constexpr uint64_t END_MAGIC = 0x177245385090;

enum {
    MAGIC_BITS = 48,
    CRC_BITS = 32,
    STREAM_HEADER_SIZE = 4,
    MAX_SYMBOLS = 900'000,
    MAX_BLOCK_SIZE = 4 << 20,   /* with 20 bits for each symbol, a block is still smaller */
    MAX_HEADER_SIZE = 32 << 10, /* 32,767 selectors of 6 bits, and the fields before them */
    READ_SIZE = 256 << 10,
};

typedef struct {
    byte_stream base;
    enum { BEFORE_STREAM, BEFORE_BLOCK, PASSING_THROUGH } stage;
    uint8_t stream_header[STREAM_HEADER_SIZE];
    size_t start_bit; /* of the next block, in the first buffered byte of the inner stream */
    uint32_t combined_crc;
    bool is_second_byte[256]; /* of a magic number, at any of the eight alignments */
    riddle_array output;
    size_t output_offset;
} bzip2_splitter;

/* Reads `count` bits, 1 to 56, at the offset `bit`. Those beyond the input are zero. */
static uint64_t get_bits(riddle_bytes input, size_t bit, unsigned count) {
    uint64_t word = 0;
    if (bit / 8 + sizeof word <= input.size)
        word = load_u64((const uint8_t *)input.data + bit / 8);
    else if (bit / 8 < input.size)
        memcpy(&word, (const uint8_t *)input.data + bit / 8, input.size - bit / 8);
    return __builtin_bswap64(word) << bit % 8 >> (64 - count);
}

static uint64_t consume_bits(riddle_bytes input, size_t *bit, unsigned count) {
    *bit += count;
    return get_bits(input, *bit - count, count);
}

/* Returns the offset after the selectors of the block at `bit`, or 0 if its header is invalid. */
static size_t skip_block_header(riddle_bytes input, size_t bit) {
    bit += MAGIC_BITS + CRC_BITS + 1;
    uint64_t origin = consume_bits(input, &bit, 24), used_ranges = consume_bits(input, &bit, 16);
    bit += 16 * (size_t)popcount(used_ranges);
    uint64_t table_count = consume_bits(input, &bit, 3),
             selector_count = consume_bits(input, &bit, 15);
    if (origin > MAX_SYMBOLS || !used_ranges || table_count < 2 || table_count > 6 ||
        !selector_count)
        return 0;
    for (; selector_count > 0; selector_count--)
        for (size_t table = 0; consume_bits(input, &bit, 1);)
            if (++table == table_count)
                return 0;
    return bit;
}

static bool is_block_end(const bzip2_splitter *splitter, riddle_bytes input, size_t bit) {
    uint64_t magic = get_bits(input, bit, MAGIC_BITS);
    if (magic == BLOCK_MAGIC)
        return skip_block_header(input, bit);
    return magic == END_MAGIC && bit + MAGIC_BITS + CRC_BITS <= 8 * input.size &&
           get_bits(input, bit + MAGIC_BITS, CRC_BITS) == splitter->combined_crc;
}

/* Returns the buffered input: at least `min_size` bytes, unless it ends first. */
static riddle_bytes buffer_input(byte_stream *inner, size_t min_size) {
    while (peek_stream(inner).size < min_size && riddle_fill_stream(inner, READ_SIZE))
        ;
    return peek_stream(inner);
}

/* Returns the offset of the next magic number at or after `first_bit`, or 0. */
static size_t find_block_end(const bzip2_splitter *splitter, size_t first_bit) {
    byte_stream *inner = splitter->base.inner;
    for (size_t offset = first_bit / 8; offset < MAX_BLOCK_SIZE;) {
        riddle_bytes input = buffer_input(inner, offset + 2 * (size_t)MAX_HEADER_SIZE);
        const uint8_t *bytes = input.data;
        for (size_t end = input.size - (inner->has_ended ? 1 : MAX_HEADER_SIZE); offset < end;
             offset++)
            for (size_t bit = 0; splitter->is_second_byte[bytes[offset + 1]] && bit < 8; bit++)
                if (is_block_end(splitter, input, 8 * offset + bit))
                    return 8 * offset + bit;
        if (inner->has_ended)
            break;
    }
    return 0;
}

/* Sets the output to a stream header and the bits of `input` from `start_bit` to `end_bit`, padded
 * to a byte with the bits that follow. */
static bool write_block(bzip2_splitter *splitter, riddle_bytes input, size_t end_bit) {
    size_t size = div_round_up(end_bit - splitter->start_bit, 8);
    uint8_t *output =
        array_reserve(&splitter->output, STREAM_HEADER_SIZE + size + 2 * sizeof(uint64_t));
    if (!output) {
        riddle_set_status_error(splitter->base.error, RIDDLE_ERROR_MEMORY);
        return false;
    }
    output = mempcpy(output, splitter->stream_header, STREAM_HEADER_SIZE);
    for (size_t offset = 0; offset < size; offset += 7) {
        uint64_t word =
            __builtin_bswap64(get_bits(input, splitter->start_bit + 8 * offset, 56) << 8);
        memcpy(output + offset, &word, sizeof word);
    }
    splitter->output.size = STREAM_HEADER_SIZE + size;
    return true;
}

/* Overwrites the output from the offset `bit` with the low `count` bits of `value`. */
static void write_bits(riddle_array *output, size_t bit, uint64_t value, unsigned count) {
    for (; count > 0; bit++) {
        uint8_t *byte = array_data(output) + bit / 8, mask = (uint8_t)(0x80 >> bit % 8);
        *byte = (uint8_t)(value >> --count & 1 ? *byte | mask : *byte & ~mask);
    }
    output->size = div_round_up(bit, 8);
}

static bool split_block(bzip2_splitter *splitter) {
    byte_stream *inner = splitter->base.inner;
    riddle_bytes input = buffer_input(inner, MAX_HEADER_SIZE);
    uint64_t crc = get_bits(input, splitter->start_bit + MAGIC_BITS, CRC_BITS);
    splitter->combined_crc =
        (splitter->combined_crc << 1 | splitter->combined_crc >> 31) ^ (uint32_t)crc;
    size_t header_end = skip_block_header(input, splitter->start_bit);
    size_t end_bit = header_end ? find_block_end(splitter, header_end) : 0;
    input = peek_stream(inner);
    if (!write_block(splitter, input, end_bit ? end_bit : 8 * input.size))
        return false;
    if (!end_bit) {
        inner->consumed_size += input.size;
        splitter->stage = PASSING_THROUGH;
        return true;
    }
    size_t trailer_bit = 8 * (size_t)STREAM_HEADER_SIZE + end_bit - splitter->start_bit;
    write_bits(&splitter->output, trailer_bit, END_MAGIC, MAGIC_BITS);
    write_bits(&splitter->output, trailer_bit + MAGIC_BITS, crc, CRC_BITS);
    if (get_bits(input, end_bit, MAGIC_BITS) == END_MAGIC) {
        end_bit = round_up(end_bit + MAGIC_BITS + CRC_BITS, 8);
        splitter->stage = BEFORE_STREAM;
    }
    inner->consumed_size += end_bit / 8;
    splitter->start_bit = end_bit % 8;
    return true;
}

static void read_stream_header(bzip2_splitter *splitter) {
    riddle_bytes input = buffer_input(splitter->base.inner, MAX_HEADER_SIZE);
    splitter->stage = PASSING_THROUGH;
    if (get_bits(input, 8 * (size_t)STREAM_HEADER_SIZE, MAGIC_BITS) != BLOCK_MAGIC)
        return;
    memcpy(splitter->stream_header, input.data, STREAM_HEADER_SIZE);
    splitter->base.inner->consumed_size += STREAM_HEADER_SIZE;
    splitter->combined_crc = 0;
    splitter->stage = BEFORE_BLOCK;
}

static size_t read_splitter(byte_stream *base, uint8_t *output, size_t capacity) {
    bzip2_splitter *splitter = (bzip2_splitter *)base;
    if (splitter->output_offset == splitter->output.size) {
        splitter->output_offset = splitter->output.size = 0;
        if (splitter->stage == BEFORE_STREAM)
            read_stream_header(splitter);
        if (splitter->stage == PASSING_THROUGH)
            return riddle_read_stream(base->inner, output, capacity);
        if (!split_block(splitter))
            return 0;
    }
    size_t size = min_size(capacity, splitter->output.size - splitter->output_offset);
    memcpy(output, array_data(&splitter->output) + splitter->output_offset, size);
    splitter->output_offset += size;
    return size;
}

static void close_splitter(byte_stream *base) {
    array_free(&((bzip2_splitter *)base)->output);
}

byte_stream *riddle_open_bzip2_splitter(byte_stream *inner) {
    static const stream_methods methods = {read_splitter, close_splitter};
    bzip2_splitter *splitter = riddle_create_stream(sizeof *splitter, &methods, inner->error);
    if (!splitter)
        return nullptr;
    splitter->base.inner = inner;
    for (unsigned alignment = 0; alignment < 8; alignment++) {
        splitter->is_second_byte[(uint8_t)(BLOCK_MAGIC >> (MAGIC_BITS - 16 + alignment))] = true;
        splitter->is_second_byte[(uint8_t)(END_MAGIC >> (MAGIC_BITS - 16 + alignment))] = true;
    }
    return &splitter->base;
}
