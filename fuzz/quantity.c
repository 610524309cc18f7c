/* A quantity that is accepted is positive and finite, and reads back from how it is printed. */
#include <math.h>

#include "common/quantity.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup(size ? (const char *)data : "", size);
    CHECK(text);
    for (quantity_kind kind = QUANTITY_COUNT; kind <= QUANTITY_RATE; kind++) {
        double value = parse_quantity(text, kind);
        CHECK(isnan(value) || (value > 0 && isfinite(value)));
        if (!isnan(value) && kind != QUANTITY_RATE)
            CHECK(parse_quantity(format_count((uint64_t)value).text, kind) == value);
    }
    free(text);
    return 0;
}
