/* Input: any text. The indicators that are extracted from it become the entries of an exact list
 * and of a Bloom filter. The exact list's prefilters must not change what a scan finds, and
 * escapes inside tokens must not change what is extracted. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"
#include "list/key.h"
#include "riddle/extract.h"

/* Each span counts once, since a Bloom filter cannot tell apart the entries that match it. */
typedef struct {
    uint64_t value;
    riddle_match previous;
} match_checksum;

static bool add_to_checksum(void *context, riddle_match match) {
    match_checksum *checksum = context;
    if (match.offset != checksum->previous.offset || match.size != checksum->previous.size)
        checksum->value += (match.offset + 1) * (match.offset + 77777) * match.size;
    checksum->previous = match;
    return true;
}

static uint64_t scan_for_indicators(riddle_bytes text, const riddle_indicator *indicators,
                                    size_t count, double filter_rate) {
    riddle_list *list;
    CHECK_OK(riddle_list_new(&list, &(riddle_list_options){.kind = RIDDLE_KIND_MIXED,
                                                           .filter_rate = filter_rate,
                                                           .use_seed = true}));
    /* Every second indicator stays unlisted. */
    for (size_t i = text.size % 2; i < count; i += 2) {
        list_key key;
        uint8_t buffer[KEY_BUFFER_SIZE];
        CHECK(
            riddle_parse_key(RIDDLE_KIND_MIXED, span_from_bytes(indicators[i].text), &key, buffer));
        CHECK(key.type == indicators[i].type);
        CHECK_OK(riddle_list_add(list, indicators[i].text, (riddle_bytes){}));
    }
    CHECK_OK(riddle_list_prepare(list, &(riddle_list_use){.scans = true}));
    riddle_scanner *scanner;
    CHECK_OK(riddle_scanner_new(&scanner, &(const riddle_list *){list}, 1, nullptr));
    match_checksum checksum = {};
    CHECK_OK(riddle_scanner_scan(scanner, RIDDLE_EVERY_MATCH, text, add_to_checksum, &checksum));
    uint32_t entry_id;
    CHECK_OK(riddle_list_find(list, text, &entry_id));
    riddle_scanner_free(scanner);
    riddle_list_free(list);
    return checksum.value;
}

static uint64_t sum_indicators(riddle_extractor *extractor, riddle_bytes text) {
    const riddle_indicator *indicators;
    size_t count;
    CHECK_OK(riddle_extractor_scan(extractor, text, &indicators, &count));
    riddle_hash_key hash_key;
    riddle_hash_key_from_seed(&hash_key, 1);
    uint64_t sum = 0;
    /* IPv6 is left out: in ::1.2&#46;3, the text before the escape passes for ::1 and a port. */
    for (size_t i = 0; i < count; i++)
        if (indicators[i].type != RIDDLE_IPV6)
            sum += indicators[i].count * riddle_hash_bytes(&hash_key, indicators[i].text);
    return sum;
}

/* The low bits of each byte choose a character, and the high bit whether it is escaped. */
static void check_escaping(riddle_extractor *extractor, const uint8_t *data, size_t size) {
    enum { MAX_SIZE = 512 };
    static const char alphabet[] = "0129abcom..::@- ";
    char plain[MAX_SIZE], escaped[MAX_SIZE * sizeof "&#100;"];
    size_t escaped_size = 0;
    size = min_size(size, MAX_SIZE);
    for (size_t i = 0; i < size; i++) {
        /* An escape does not affect a token beyond a long series of separators. */
        plain[i] = i % 12 == 11 ? 'a' : alphabet[data[i] & 15];
        if (data[i] & 0x80 && plain[i] != ' ')
            escaped_size += (size_t)sprintf(escaped + escaped_size, "&#%d;", plain[i]);
        else
            escaped[escaped_size++] = plain[i];
    }
    CHECK(sum_indicators(extractor, (riddle_bytes){plain, size}) ==
          sum_indicators(extractor, (riddle_bytes){escaped, escaped_size}));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static riddle_extractor *extractor;
    if (!extractor)
        CHECK_OK(riddle_extractor_new(&extractor, RIDDLE_KIND_MIXED));
    check_escaping(extractor, data, size);
    riddle_bytes text = {data, size};
    const riddle_indicator *indicators;
    size_t count;
    CHECK_OK(riddle_extractor_scan(extractor, text, &indicators, &count));
    for (size_t i = 0; i < count; i++)
        CHECK(indicators[i].offset < size && indicators[i].count > 0);
    uint64_t exact_checksum = scan_for_indicators(text, indicators, count, 0);
    uint64_t filter_checksum = scan_for_indicators(text, indicators, count, RIDDLE_BLOOM_MIN_RATE);
    /* A quoted-printable URL may match one entry as written and another when decoded, for which a
     * Bloom filter reports one match. */
    CHECK(exact_checksum == filter_checksum || contains_text(span_from_bytes(text), "="));
    for (riddle_entry_type type = RIDDLE_DOMAIN; type <= RIDDLE_EMAIL; type++) {
        list_key key;
        uint8_t buffer[KEY_BUFFER_SIZE];
        if (riddle_parse_matched_key(type, span_from_bytes(text), &key, buffer))
            CHECK(key.bytes.size <= KEY_BUFFER_SIZE);
    }
    return 0;
}
