#include "base/simd_lanes.h"
#include "hash/md5_lanes.h"

enum { STEP_COUNT = 64, STEPS_PER_ROUND = 16 };

/* The integer part of 2^32 |sin(step + 1)|. */
static const uint32_t constants[STEP_COUNT] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};

static const uint8_t rotations[4][4] = {
    {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};

ALWAYS_INLINE size_t get_word_index(size_t step) {
    static const uint8_t factors[] = {1, 5, 3, 7}, offsets[] = {0, 1, 5, 0};
    return (factors[step / STEPS_PER_ROUND] * step + offsets[step / STEPS_PER_ROUND]) %
           STEPS_PER_ROUND;
}

#if defined(__x86_64__)
#define VECTOR_REGISTER "+x"
#elif defined(__aarch64__)
#define VECTOR_REGISTER "+w"
#else
#define VECTOR_REGISTER "+m"
#endif

/* Adds a block of 16 `words` to `state`, for scalars or for vectors. The empty assembly keeps the
 * compiler from reordering the sum, which would lengthen the chain that depends on `b`. */
#define ADD_BLOCK(state, words, register_class)                                                    \
    do {                                                                                           \
        typeof(*(state)) a = (state)[0], b = (state)[1], c = (state)[2], d = (state)[3];           \
        _Pragma("GCC unroll 64") for (size_t step = 0; step < STEP_COUNT; step++) {                \
            size_t round = step / STEPS_PER_ROUND;                                                 \
            unsigned rotation = rotations[round][step % 4];                                        \
            typeof(a) sum = a + constants[step] + (words)[get_word_index(step)], mixed = c ^ d;    \
            if (round == 1)                                                                        \
                sum += c & ~d;                                                                     \
            __asm__("" : register_class(sum), register_class(mixed));                              \
            sum += round == 0   ? d ^ (b & mixed)                                                  \
                   : round == 1 ? b & d                                                            \
                   : round == 2 ? b ^ mixed                                                        \
                                : c ^ (b | ~d);                                                    \
            a = d, d = c, c = b;                                                                   \
            b += sum << rotation | sum >> (32 - rotation);                                         \
        }                                                                                          \
        (state)[0] += a, (state)[1] += b, (state)[2] += c, (state)[3] += d;                        \
    } while (false)

static void add_blocks_to_one(uint32_t *restrict state, const uint8_t *input, size_t block_count) {
    for (size_t block = 0; block < block_count; block++) {
        uint32_t words[STEPS_PER_ROUND];
        memcpy(words, input + block * MD5_BLOCK_SIZE, sizeof words);
        ADD_BLOCK(state, words, "+r");
    }
}

/* The lanes past `stream_count` repeat the last stream. */
static void add_blocks_in_lanes(uint32_t *const *states, const uint8_t *const *inputs,
                                size_t stream_count, size_t block_count) {
    simd_lanes state[MD5_WORD_COUNT];
    const uint8_t *rows[LANE_COUNT], *state_rows[LANE_COUNT];
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        rows[lane] = inputs[min_size(lane, stream_count - 1)];
        state_rows[lane] = (const uint8_t *)states[min_size(lane, stream_count - 1)];
    }
    load_lane_columns(state, state_rows, 0);
    for (size_t block = 0; block < block_count; block++) {
        simd_lanes words[STEPS_PER_ROUND];
        for (size_t i = 0; i < STEPS_PER_ROUND; i += 4)
            load_lane_columns(words + i, rows, (ptrdiff_t)(block * MD5_BLOCK_SIZE + 4 * i));
        ADD_BLOCK(state, words, VECTOR_REGISTER);
    }
    for (size_t lane = 0; lane < stream_count; lane++)
        for (size_t i = 0; i < MD5_WORD_COUNT; i++)
            states[lane][i] = state[i][lane];
}

void KERNEL(riddle_md5_add_blocks)(uint32_t *const *states, const uint8_t *const *inputs,
                                   size_t stream_count, size_t block_count) {
    for (size_t first = 0; first < stream_count; first += LANE_COUNT) {
        size_t count = min_size(stream_count - first, LANE_COUNT);
        if (count == 1)
            add_blocks_to_one(states[first], inputs[first], block_count);
        else
            add_blocks_in_lanes(states + first, inputs + first, count, block_count);
    }
}
