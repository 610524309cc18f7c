#ifndef RIDDLE_BASE_COPY_H
#define RIDDLE_BASE_COPY_H

#include "base/bits.h"

/* memcpy for keys of unpredictable sizes: there is no call or branch from 8 to 32 bytes. `source`
 * may be nullptr if `size` is 0. */
ALWAYS_INLINE void copy_short_bytes(uint8_t *target, const void *source, size_t size) {
    const uint8_t *bytes = source;
    if (size >= 8 && size <= 32) {
        size_t inner = size > 16 ? 8 : 0, last = size - 8;
        memcpy(target, bytes, 8);
        memcpy(target + inner, bytes + inner, 8);
        memcpy(target + last - inner, bytes + last - inner, 8);
        memcpy(target + last, bytes + last, 8);
    } else if (size >= 4 && size < 8) {
        memcpy(target, bytes, 4);
        memcpy(target + size - 4, bytes + size - 4, 4);
    } else if (size) {
        memcpy(target, bytes, size);
    }
}

#endif
