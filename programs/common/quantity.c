#include "common/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "riddle/bloom.h"

static const char digits[] = "0123456789";

/* Consumes a decimal number from `*text`. A comma is valid only as a thousands separator, since
 * 0,1 is a decimal fraction in many locales. */
static double consume_decimal(const char **text) {
    char plain[64], *end;
    size_t size = 0;
    const char *next = *text;
    for (; size + 1 < sizeof plain && *next && strchr("0123456789.eE+-,_", *next); next++) {
        bool groups = size && plain[0] != '0' && strspn(next + 1, digits) == 3;
        if (*next != ',' && *next != '_')
            plain[size++] = *next;
        else if (!groups || memchr(plain, '.', size))
            return NAN;
    }
    plain[size] = '\0';
    double number = strtod(plain, &end);
    *text = next + strspn(next, " ");
    return size && !*end ? number : NAN;
}

static double parse_unit(const char *unit, quantity_kind kind) {
    static const char prefixes[] = "kmgt";
    if (!*unit || (kind == QUANTITY_SIZE && strcasecmp(unit, "b") == 0))
        return 1;
    const char *prefix = strchr(prefixes, *unit | 0x20), *rest = unit + 1;
    if (!prefix || (*rest && kind == QUANTITY_COUNT))
        return NAN;
    /* "Gb" may well mean bits. */
    bool is_decimal = kind == QUANTITY_COUNT || strcmp(rest, "B") == 0 ||
                      (strcmp(rest, "b") == 0 && *unit == *prefix);
    bool is_binary = !*rest || strcasecmp(rest, "i") == 0 || strcasecmp(rest, "ib") == 0;
    return is_decimal || is_binary ? pow(is_decimal ? 1000 : 1024, (double)(prefix - prefixes + 1))
                                   : NAN;
}

double parse_quantity(const char *text, quantity_kind kind) {
    double number = consume_decimal(&text);
    if (kind != QUANTITY_RATE) {
        number *= parse_unit(text, kind);
        bool is_whole = kind == QUANTITY_SIZE || fabs(number - round(number)) <= number * 1e-12;
        return is_whole && number >= 1 && number < 0x1p63 ? round(number) : NAN;
    }
    if (*text == '%') {
        number /= 100;
        text++;
    } else if (*text == '/') {
        text++;
        double denominator = consume_decimal(&text);
        number = denominator > 0 ? number / denominator : NAN;
    }
    return !*text && number > 0 && isfinite(number) ? number : NAN;
}

uint64_t parse_amount(const char *value_name, const char *text, quantity_kind kind) {
    double amount = parse_quantity(text, kind);
    if (isnan(amount))
        fail("invalid %s '%s': give a value such as %s", value_name, text,
             kind == QUANTITY_SIZE ? "4096, 512MiB or 2GB" : "5000, 10M or 1e9");
    return (uint64_t)amount;
}

double parse_rate(const char *value_name, const char *text) {
    double rate = parse_quantity(text, QUANTITY_RATE);
    if (!(rate >= RIDDLE_BLOOM_MIN_RATE && rate <= RIDDLE_BLOOM_MAX_RATE))
        fail("invalid %s '%s': give a rate from 1e-12 to 50%%, like 0.001 or 0.1%%", value_name,
             text);
    return rate;
}

short_text format_count(uint64_t count) {
    char plain[24];
    short_text result = {};
    char *next = result.text;
    for (int remaining = snprintf(plain, sizeof plain, "%" PRIu64, count), offset = 0;
         remaining > 0;) {
        *next++ = plain[offset++];
        remaining--;
        if (remaining && remaining % 3 == 0)
            *next++ = ',';
    }
    return result;
}

short_text format_size(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit < 4; unit++)
        bytes /= 1024;
    short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return result;
}

short_text format_rate(double rate) {
    short_text result;
    if (rate >= 1e-5)
        snprintf(result.text, sizeof result.text, "%.3g%%", 100 * rate);
    else
        snprintf(result.text, sizeof result.text, "%.3g", rate);
    return result;
}
