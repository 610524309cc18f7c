#include "base/random.h"

#include <errno.h>
#include <sys/random.h>

riddle_status riddle_random_bytes(void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t read_size = getrandom((char *)bytes + done, size - done, 0);
        if (read_size < 0 && errno != EINTR)
            return RIDDLE_ERROR_RANDOM;
        if (read_size > 0)
            done += (size_t)read_size;
    }
    return RIDDLE_OK;
}

riddle_status riddle_random_words(uint64_t *words, size_t count, const uint64_t *seed) {
    if (!seed)
        return riddle_random_bytes(words, count * sizeof *words);
    /* Hashed first, so that no two seeds a fixed step apart share words. */
    uint64_t state = next_random(&(uint64_t){*seed});
    for (size_t i = 0; i < count; i++)
        words[i] = next_random(&state);
    return RIDDLE_OK;
}
