#ifndef RIDDLE_TEXT_HEX_H
#define RIDDLE_TEXT_HEX_H

#include <stddef.h>
#include <stdint.h>

/* Writes two lower-case digits for each byte, and no terminator. */
static inline void write_hex(char *text, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        text[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
}

#endif
