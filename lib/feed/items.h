/* Items: what parsers produce. They are serialized into an array when they cannot be added to the
 * list at once, because another thread owns the list or a later rule may cancel them. */
#ifndef RIDDLE_FEED_ITEMS_H
#define RIDDLE_FEED_ITEMS_H

#include "base/array.h"
#include "list/key.h"

typedef enum : uint8_t {
    ITEM_ENTRY,
    ITEM_VARIANT,   /* another form of a text entry */
    ITEM_EXCEPTION, /* which yields to narrower entries */
    ITEM_OVERRIDE,  /* an exception that prevails over every entry of the feed */
} item_role;

typedef struct {
    item_role role;
    /* For a variant, the index of its entry among the parser's entries. For a rule, its flags. For
     * any other item, its line number. */
    uint32_t tag;
    list_key key;
    span label;
    span attributes; /* for each of the format's names, a uint32_t size and the value */
} feed_item;

/* The range follows if the key is an address; then the key's bytes, the label and the attributes.
 */
typedef struct {
    item_role role;
    uint8_t type;
    uint32_t tag, key_size, label_size, attributes_size;
} item_header;

static inline uint8_t *copy_span(uint8_t *output, span text) {
    return is_empty(text) ? output : mempcpy(output, text.start, span_size(text));
}

[[nodiscard]] static inline bool append_item(riddle_array *items, const feed_item *item) {
    item_header header = {item->role,
                          (uint8_t)item->key.type,
                          item->tag,
                          (uint32_t)item->key.bytes.size,
                          (uint32_t)span_size(item->label),
                          (uint32_t)span_size(item->attributes)};
    bool has_range = is_address_type(item->key.type);
    uint8_t *output =
        array_extend(items, sizeof header + (has_range ? sizeof item->key.range : 0) +
                                header.key_size + header.label_size + header.attributes_size);
    if (!output)
        return false;
    output = mempcpy(output, &header, sizeof header);
    if (has_range)
        output = mempcpy(output, &item->key.range, sizeof item->key.range);
    output = copy_span(output, span_from_bytes(item->key.bytes));
    copy_span(copy_span(output, item->label), item->attributes);
    return true;
}

static inline span consume_bytes(span *text, size_t size) {
    text->start += size;
    return (span){text->start - size, text->start};
}

/* Returns false at the end of `*items`. */
static inline bool consume_item(span *items, feed_item *item) {
    if (is_empty(*items))
        return false;
    item_header header;
    memcpy(&header, consume_bytes(items, sizeof header).start, sizeof header);
    item->role = header.role;
    item->tag = header.tag;
    item->key.type = header.type;
    if (is_address_type(header.type))
        memcpy(&item->key.range, consume_bytes(items, sizeof item->key.range).start,
               sizeof item->key.range);
    item->key.bytes = span_to_bytes(consume_bytes(items, header.key_size));
    item->label = consume_bytes(items, header.label_size);
    item->attributes = consume_bytes(items, header.attributes_size);
    return true;
}

static inline span array_to_span(const riddle_array *array) {
    return span_from_bytes(array_to_bytes(array));
}

#endif
