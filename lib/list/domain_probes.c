#include "list/domain_probes.h"

/* Each label takes two probes. An entry with more labels matches only its own name. */
enum { MAX_PARENT_LABELS = 62 };
static_assert(2 * (MAX_PARENT_LABELS + 1) + 2 <= MAX_QUERIES);

void riddle_add_scoped_probes(probe_batch *batch, span domain, size_t skipped_label_count) {
    uint8_t *buffer = get_key_buffer(batch);
    span name = get_domain_name(domain);
    assert(name.start >= buffer && name.end < buffer + DOMAIN_BUFFER_SIZE);
    size_t label_count = 1;
    for (const uint8_t *byte = name.start; byte < name.end; byte++)
        label_count += *byte == '.';
    bool has_scopes = has_scoped_domains(batch->list);
    if (is_empty(name) || label_count <= skipped_label_count)
        return;
    buffer[name.end - buffer] = '.';
    if (has_scopes)
        add_probe(batch, RIDDLE_DOMAIN,
                  span_to_bytes(get_domain_scope(domain) == SUBDOMAINS_ONLY
                                    ? domain
                                    : (span){name.start, name.end + 1}));
    add_probe(batch, RIDDLE_DOMAIN, span_to_bytes(name));
    while (--label_count) {
        name.start = find_byte(name, '.') + 1;
        if (label_count > MAX_PARENT_LABELS)
            continue;
        if (has_scopes && label_count >= skipped_label_count)
            add_probe(batch, RIDDLE_DOMAIN, span_to_bytes((span){name.start - 1, name.end}));
        if (label_count > skipped_label_count)
            add_probe(batch, RIDDLE_DOMAIN, span_to_bytes(name));
    }
}
