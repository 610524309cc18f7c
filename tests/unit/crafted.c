#include "crafted.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hash/keyed.h"
#include "list/file_format.h"
#include "text/span.h"

/* The fuzzer uses this file too, so it cannot use cmocka's assertions. */
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))
#define REQUIRE_OK(call) REQUIRE((call) == RIDDLE_OK)

static riddle_bytes to_bytes(const char *text) {
    return span_to_bytes(span_from_string(text));
}

/* The entries of tests/samples/version1.riddle. */
static void add_first_source(riddle_list *list, bool is_filter) {
    static const char *const entries[] = {"bad.test",
                                          "/bin/evil",
                                          "10.0.0.0/8",
                                          "10.1.0.0-10.1.0.9",
                                          "2001:db8::/32",
                                          "*.zip",
                                          "192.0.2.1",
                                          "0cc175b9c0f1b6a831c399e269772661",
                                          "GET /x",
                                          "bad.test",
                                          "a phrase that is well over sixteen bytes"};
    REQUIRE_OK(riddle_list_begin_source(list, to_bytes("first.txt")));
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        const char *label = i % 3 ? "" : i % 2 ? "odd" : "even";
        riddle_status status = riddle_list_add(list, to_bytes(entries[i]), to_bytes(label));
        REQUIRE(status == (is_filter && i >= 2 && i <= 4 ? RIDDLE_ERROR_FILTER : RIDDLE_OK));
    }
}

static void add_second_source(riddle_list *list) {
    riddle_attribute attribute = {to_bytes("family"), to_bytes("dropper")};
    REQUIRE_OK(riddle_list_set_attributes(list, &attribute, 1));
    REQUIRE_OK(riddle_list_add_variant(list, 1, to_bytes("/usr/bin/wicked")));
    REQUIRE_OK(riddle_list_add_exception(list, to_bytes("10.9.0.0/16"), RIDDLE_EXCEPTION_WINS));
    REQUIRE_OK(riddle_list_add_exception(list, to_bytes("good.bad.test"), RIDDLE_EXCEPTION_WINS));
    REQUIRE_OK(riddle_list_begin_source(list, to_bytes("second.txt")));
    REQUIRE_OK(riddle_list_add(list, to_bytes("192.0.2.1"), to_bytes("scanner")));
    REQUIRE_OK(riddle_list_set_attributes(list, &attribute, 1));
}

riddle_bytes compile_sample(double filter_rate) {
    riddle_list *list;
    riddle_list_options options = {
        .kind = RIDDLE_KIND_MIXED, .filter_rate = filter_rate, .use_seed = true, .seed = 5};
    REQUIRE_OK(riddle_list_new(&list, &options));
    add_first_source(list, filter_rate != 0);
    if (filter_rate == 0)
        add_second_source(list);
    char path[] = "/tmp/riddle-test-XXXXXX";
    close(mkstemp(path));
    REQUIRE_OK(riddle_list_save(list, path, &(riddle_list_edition){"sample", 7, 0}, 1));
    size_t size = riddle_list_describe(list).file_size;
    riddle_list_free(list);
    uint8_t *file = malloc(size);
    FILE *saved = fopen(path, "rb");
    REQUIRE(file && saved && fread(file, 1, size, saved) == size && fgetc(saved) == EOF);
    fclose(saved);
    unlink(path);
    return (riddle_bytes){file, size};
}

void repair_checksums(uint8_t *file, size_t size) {
    riddle_hash_key key;
    riddle_hash_key_from_seed(&key, CHECKSUM_SEED);
    list_header header;
    memcpy(&header, file, sizeof header);
    riddle_bytes directory = {file + DIRECTORY_OFFSET,
                              header.section_count * sizeof(section_record)};
    if (header.version > 1 && DIRECTORY_OFFSET + directory.size <= size)
        header.directory_checksum = riddle_hash_bytes(&key, directory);
    header.checksum = compute_header_checksum(&key, &header);
    memcpy(file, &header, sizeof header);
    size_t chunk_count = div_round_up(size, CHUNK_SIZE + 8), body_size = size - 8 * chunk_count;
    for (size_t i = 0; i < chunk_count; i++) {
        riddle_bytes chunk = {file + i * CHUNK_SIZE,
                              min_size(CHUNK_SIZE, body_size - i * CHUNK_SIZE)};
        uint64_t checksum = compute_chunk_checksum(&key, header.checksum, i, chunk);
        memcpy(file + body_size + 8 * i, &checksum, 8);
    }
}

/* Reads every byte, so that a sanitizer notices any that is out of bounds. */
static void read_bytes(riddle_bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        (void)((const volatile uint8_t *)bytes.data)[i];
}

static bool read_source(void *, const riddle_entry_source *source) {
    read_bytes(source->name);
    read_bytes(source->label);
    for (size_t i = 0; i < source->attribute_count; i++)
        read_bytes(source->attributes[i].value);
    return true;
}

static bool read_source_name(void *, riddle_bytes name, uint64_t) {
    read_bytes(name);
    return true;
}

static riddle_status read_entry(const riddle_list *list, size_t entry_id) {
    riddle_list_entry entry;
    riddle_status status = riddle_list_get(list, entry_id, &entry);
    REQUIRE(status != RIDDLE_ERROR_ARGUMENT);
    if (status != RIDDLE_OK)
        return status == RIDDLE_ERROR_FILTER ? RIDDLE_OK : status;
    read_bytes(entry.text);
    read_bytes(entry.label);
    return riddle_list_visit_sources(list, entry_id, read_source, nullptr);
}

static bool read_match(void *list, riddle_match match) {
    return read_entry(list, match.entry) == RIDDLE_OK;
}

static riddle_status scan_and_merge(riddle_list *list) {
    static const char text[] = "GET /x a.bad.test good.bad.test 10.1.0.5 [2001:db8::1] /bin/evil "
                               "/usr/bin/wicked a phrase that is well over sixteen bytes";
    riddle_scanner *scanner;
    riddle_status status = riddle_scanner_new(&scanner, (const riddle_list *[]){list}, 1, nullptr);
    if (status == RIDDLE_OK)
        status = riddle_scanner_scan(scanner, RIDDLE_EVERY_MATCH, to_bytes(text), read_match, list);
    riddle_scanner_free(scanner);
    if (status == RIDDLE_OK)
        status = riddle_list_count_by_source(list, read_source_name, nullptr);
    riddle_list *merged;
    REQUIRE_OK(riddle_list_new(&merged, &(riddle_list_options){.kind = RIDDLE_KIND_MIXED}));
    if (status == RIDDLE_OK)
        status = riddle_list_add_list(merged, list);
    riddle_list_free(merged);
    return status;
}

static riddle_status find_keys(const riddle_list *list) {
    static const char *const keys[] = {
        "a.bad.test", "good.bad.test",   "10.1.0.5",
        "10.9.3.4",   "10.1.0.0/30",     "2001:db8::1",
        "192.0.2.1",  "/usr/bin/wicked", "0cc175b9c0f1b6a831c399e269772661",
        "x"};
    riddle_status status = RIDDLE_OK;
    for (size_t i = 0; i < COUNT_OF(keys) && status == RIDDLE_OK; i++) {
        uint32_t entry_id;
        status = riddle_list_find(list, to_bytes(keys[i]), &entry_id);
        if (status == RIDDLE_OK && riddle_is_listed(entry_id))
            status = read_entry(list, entry_id);
    }
    return status;
}

riddle_status use_in_every_mode(riddle_bytes file) {
    static const riddle_list_use uses[] = {{},
                                           {.many_keys = true, .scans = true},
                                           {.many_keys = true, .scans = true, .ignore_case = true}};
    riddle_status first_error = RIDDLE_OK;
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        riddle_list *list;
        riddle_status status = riddle_list_load(&list, file);
        if (status == RIDDLE_OK)
            status = riddle_list_prepare(list, &uses[i]);
        if (status == RIDDLE_OK)
            status = find_keys(list);
        if (status == RIDDLE_OK && uses[i].scans)
            status = scan_and_merge(list);
        riddle_list_free(list);
        if (first_error == RIDDLE_OK && status != RIDDLE_ERROR_FILTER)
            first_error = status;
    }
    return first_error;
}
