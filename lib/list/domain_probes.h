/* The probes for the entries that could cover a key. */
#ifndef RIDDLE_LIST_DOMAIN_PROBES_H
#define RIDDLE_LIST_DOMAIN_PROBES_H

#include "list/probe_batch.h"

static inline bool has_scoped_domains(const riddle_list *list) {
    return list->store.flags & HAS_SCOPED_DOMAIN;
}

void riddle_add_scoped_probes(probe_batch *batch, span domain, size_t skipped_label_count);

/* Adds a probe for each suffix of `domain` with more than `skipped_label_count` labels, longest
 * first, so that the narrowest entry wins. `domain` is a key's bytes in get_key_buffer(batch). */
ALWAYS_INLINE void add_suffix_probes(probe_batch *batch, span domain, size_t skipped_label_count) {
    if (has_scoped_domains(batch->list) || get_domain_scope(domain) != DOMAIN_WITH_SUBDOMAINS) {
        riddle_add_scoped_probes(batch, domain, skipped_label_count);
        return;
    }
    size_t first_index = batch->probe_count;
    for (const uint8_t *byte = domain.start; byte < domain.end; byte++) {
        if (*byte == '.') {
            add_probe(batch, RIDDLE_DOMAIN, span_to_bytes(domain));
            domain.start = byte + 1;
        }
    }
    if (batch->list->store.flags & HAS_TOP_LEVEL_DOMAIN)
        add_probe(batch, RIDDLE_DOMAIN, span_to_bytes(domain));
    else
        skipped_label_count = saturating_sub(skipped_label_count, 1);
    batch->probe_count -= min_size(skipped_label_count, batch->probe_count - first_index);
}

/* Narrowest first. Of a range, only the first address is probed. */
ALWAYS_INLINE void add_covering_probes(probe_batch *batch, const list_key *key) {
    if (key->type == RIDDLE_DOMAIN)
        add_suffix_probes(batch, span_from_bytes(key->bytes), 0);
    else
        add_probe(batch, key->type, key->bytes);
}

#endif
