/* The textbook hash functions that have no key. */
#define RIDDLE_FAMILIES_INLINE /* makes the header's bodies the exported ones */

#include "base/bits.h"
#include "riddle/families.h"
#include "riddle/hash.h"

/* Division is slow, so it is done once for `count` digits. base^count must fit in 64 bits. */
ALWAYS_INLINE uint64_t append_digits(uint64_t number, const uint8_t *digits, size_t count,
                                     uint64_t base, uint64_t m) {
    uint64_t added = 0, scale = 1;
    for (size_t i = 0; i < count; i++, scale *= base)
        added = added * base + digits[i];
    riddle_u128 whole = (riddle_u128)number * scale + added;
    return (uint64_t)(m ? whole % m : whole);
}

uint64_t riddle_hash_radix(riddle_bytes key, uint64_t base, uint64_t m) {
    enum { GROUP = 7 };
    const uint8_t *digits = key.data;
    uint64_t number = 0;
    size_t offset = 0;
    if (base > 256) {
        for (; offset < key.size; offset++)
            number = append_digits(number, digits + offset, 1, base, m);
        return number;
    }
    for (; offset + GROUP <= key.size; offset += GROUP)
        number = append_digits(number, digits + offset, GROUP, base, m);
    return offset < key.size ? append_digits(number, digits + offset, key.size - offset, base, m)
                             : number;
}
