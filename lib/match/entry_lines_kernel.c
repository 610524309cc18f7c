/* Loops over spans, which the compiler vectorizes. */
#include "base/simd.h"
#include "match/entry_lines.h"

bool KERNEL(riddle_make_spans)(uint64_t *restrict spans, const uint16_t *ends, size_t count,
                               size_t offset, uint16_t terminator_size) {
    uint16_t min_line_size = UINT16_MAX;
    for (size_t i = 0; i < count; i++) {
        uint16_t size = (uint16_t)(ends[i + 1] - ends[i] - terminator_size);
        spans[i] = make_span(ends[i], size) + make_span(offset + 1, 0);
        min_line_size = size < min_line_size ? size : min_line_size;
    }
    return min_line_size == 0;
}

void KERNEL(riddle_copy_spans)(uint64_t *restrict copy, const uint64_t *spans, size_t count,
                               size_t offset) {
    for (size_t i = 0; i < count; i++)
        copy[i] = spans[i] + make_span(offset, 0);
}
