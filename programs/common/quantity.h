/* Parses and formats counts, sizes and rates in human-readable notation. */
#ifndef RIDDLE_COMMON_QUANTITY_H
#define RIDDLE_COMMON_QUANTITY_H

#include <stdint.h>

typedef enum {
    QUANTITY_COUNT, /* 10M, 1e9, 2.5k, 1,000,000 */
    QUANTITY_SIZE, /* the same; but as in coreutils, 512M and 512MiB are binary, and 512MB is not */
    QUANTITY_RATE, /* 0.001, 1e-3, 0.1%, 1/1000 */
} quantity_kind;

/* Returns NAN unless the text is a positive quantity, and as a count or size, below 2^63. */
double parse_quantity(const char *text, quantity_kind kind);

/* On invalid text, these exit with a message that names `value_name`. */
uint64_t parse_amount(const char *value_name, const char *text, quantity_kind kind);
double parse_rate(const char *value_name, const char *text);

typedef struct {
    char text[40];
} short_text;

short_text format_count(uint64_t count);
short_text format_size(double bytes);
short_text format_rate(double rate);

#endif
