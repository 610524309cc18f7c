/* A section is a flat array, the same in memory and in a compiled file, and so is searched by the
 * same code in both. */
#ifndef RIDDLE_LIST_SECTION_H
#define RIDDLE_LIST_SECTION_H

#include "base/array.h"
#include "list/file_image.h"

typedef struct {
    void *data;
    size_t size;
    riddle_array storage; /* empty if `data` is borrowed, as from a file_image */
} list_section;

#define SECTION_ITEMS(section, type) ((type *)(section)->data)
#define SECTION_COUNT(section, type) ((section)->size / sizeof(type))

/* Appends `extra_size` bytes, as array_extend does, to a section that is not borrowed. */
[[nodiscard]] static inline void *extend_section(list_section *section, size_t extra_size) {
    section->storage.size = section->size;
    void *end = array_extend(&section->storage, extra_size);
    section->data = array_data(&section->storage);
    section->size = section->storage.size;
    return end;
}

[[nodiscard]] static inline bool append_to_section(list_section *section, const void *data,
                                                   size_t size) {
    void *end = extend_section(section, size);
    if (end)
        memcpy(end, data, size);
    return end;
}

static inline list_section borrow_section(const void *data, size_t size) {
    return (list_section){.data = (void *)data, .size = size};
}

static inline void free_section(list_section *section) {
    array_free(&section->storage);
    *section = (list_section){};
}

/* Reads sections. With `unverified_image`, each read first checks its bounds and checksums; if that
 * fails, it sets `failed` and yields zeros. Hot loops pass UNCHECKED, and the checks compile away.
 */
typedef struct {
    file_image *unverified_image;
    bool failed;
} section_reader;

#define UNCHECKED (&(section_reader){})

/* A caller that reads more than this many bytes must test `failed` before it uses them. */
enum { MAX_FAILED_READ_SIZE = 64 };

ALWAYS_INLINE const void *read_section(section_reader *reader, const list_section *section,
                                       size_t offset, size_t size) {
    static const uint64_t zeros[MAX_FAILED_READ_SIZE / sizeof(uint64_t)] = {};
    file_image *image = reader->unverified_image;
    if (image &&
        (!section->data || offset > section->size || size > section->size - offset ||
         !riddle_file_image_check(
             image, (size_t)((const uint8_t *)section->data - image->data) + offset, size))) {
        reader->failed = true;
        return zeros;
    }
    return (const uint8_t *)section->data + offset;
}

#define READ_ITEM(reader, section, type, index)                                                    \
    (*(const type *)read_section(reader, section, (index) * sizeof(type), sizeof(type)))

/* Whether every uint32_t in `section` is less than `limit`. */
static inline bool are_all_below(const list_section *section, size_t limit) {
    uint32_t max_value = 0;
    for (size_t i = 0; i < SECTION_COUNT(section, uint32_t); i++) {
        uint32_t value = SECTION_ITEMS(section, uint32_t)[i];
        max_value = value > max_value ? value : max_value;
    }
    return section->size == 0 || max_value < limit;
}

#endif
