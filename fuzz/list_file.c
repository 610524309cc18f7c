/* Modifies a compiled list and repairs its checksums. No use of it may go out of bounds. */
#include "crafted.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static riddle_bytes samples[2];
    for (size_t i = 0; i < 2; i++)
        samples[i] = samples[i].size ? samples[i] : compile_sample(0.01 * (double)i);
    riddle_bytes sample = samples[size % 3 == 1];
    uint8_t *file = memcpy(checked_calloc(sample.size, 1), sample.data, sample.size);
    for (size_t i = 0; i + 2 < size; i += 3)
        file[(size_t)(data[i] << 8 | data[i + 1]) % sample.size] = data[i + 2];
    repair_checksums(file, sample.size);
    CHECK(use_in_every_mode((riddle_bytes){file, sample.size}) != RIDDLE_ERROR_MEMORY);
    free(file);
    return 0;
}
