/* Classes of ASCII bytes, which no locale changes. */
#ifndef RIDDLE_TEXT_ASCII_H
#define RIDDLE_TEXT_ASCII_H

#include <stdint.h>

static inline bool is_blank(uint8_t byte) {
    return byte == ' ' || byte == '\t';
}

static inline bool is_digit(uint8_t byte) {
    return (unsigned)byte - '0' < 10;
}

static inline bool is_letter(uint8_t byte) {
    return (unsigned)(byte | 0x20) - 'a' < 26;
}

static inline uint8_t to_lower(uint8_t byte) {
    return (uint8_t)((unsigned)byte - 'A' < 26 ? byte | 0x20 : byte);
}

static inline bool is_ascii_word_byte(uint8_t byte) {
    return is_letter(byte) || is_digit(byte) || byte == '_';
}

/* 0 to 35 for a digit or letter, and more for any other byte. */
static inline unsigned digit_value(uint8_t byte) {
    return is_digit(byte) ? (unsigned)byte - '0' : is_letter(byte) ? (byte | 0x20U) - 'a' + 10 : 36;
}

#endif
