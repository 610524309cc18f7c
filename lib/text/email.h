/* E-mail addresses in canonical form: the local part in ASCII lower case, and a normalized domain.
 */
#ifndef RIDDLE_TEXT_EMAIL_H
#define RIDDLE_TEXT_EMAIL_H

#include "text/domain.h"

/* RFC 5321 allows a local part of 64 bytes. */
enum { MAX_LOCAL_PART_SIZE = 64, MAX_EMAIL_SIZE = MAX_LOCAL_PART_SIZE + 1 + MAX_DOMAIN_SIZE };

/* The bytes that usual local parts consist of. */
static inline bool is_plain_local_byte(uint8_t byte) {
    return is_label_byte(byte) || byte == '.' || byte == '+';
}

/* The other ASCII bytes that RFC 5322 allows without quotes. In logs they are mostly delimiters. */
static inline bool is_rare_local_byte(uint8_t byte) {
    return is_one_of(byte, "!#$%&'*/=?^`{|}~");
}

/* Returns the address, within `buffer`, or an empty span if `text` is none. `text` may start with
 * "mailto:". Escapes of ASCII characters in the local part, and of the at sign, are decoded. */
span riddle_normalize_email(span text, uint8_t buffer[DOMAIN_BUFFER_SIZE]);

#endif
