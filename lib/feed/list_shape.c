#include "feed/list_shape.h"

#include <sys/stat.h>

#include "io/source.h"
#include "text/span.h"

enum { MIN_FILE_SIZE = 4 << 20, SAMPLE_SIZE = 16 << 10 };

enum { ANY_BYTE, HEX_LETTER, OTHER_LETTER, NON_ASCII, FIRST_SEPARATOR };

static const char separators[] = ".@/: ";

enum { CLASS_COUNT = FIRST_SEPARATOR + sizeof separators - 1 };

static unsigned classify_byte(uint8_t byte) {
    const char *separator = memchr(separators, byte, sizeof separators - 1);
    if (separator)
        return FIRST_SEPARATOR + (unsigned)(separator - separators);
    if (byte >= 0x80)
        return NON_ASCII;
    unsigned letter_index = (unsigned)to_lower(byte) - 'a';
    return letter_index < 6 ? HEX_LETTER : letter_index < 26 ? OTHER_LETTER : ANY_BYTE;
}

static list_shape measure_shape(span sample) {
    size_t line_counts[CLASS_COUNT] = {};
    while (!is_empty(sample)) {
        unsigned classes = 0;
        for (span line = consume_line(&sample); !is_empty(line); line.start++)
            classes |= 1U << ANY_BYTE | 1U << classify_byte(*line.start);
        for (size_t i = 0; i < CLASS_COUNT; i++)
            line_counts[i] += classes >> i & 1;
    }
    unsigned shape = 0;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        shape |= (unsigned)(2 * line_counts[i] > line_counts[ANY_BYTE]) << i;
    return (list_shape)shape;
}

list_shape riddle_sample_list_shape(const char *path) {
    struct stat status;
    riddle_source *source;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < MIN_FILE_SIZE ||
        riddle_source_open(&source, path, nullptr, nullptr) != RIDDLE_OK)
        return ANY_SHAPE;
    list_shape shape = measure_shape(span_from_bytes(riddle_peek_source(source, SAMPLE_SIZE)));
    riddle_source_close(source);
    return shape;
}
