#include "feed/rules.h"

#include "riddle/map.h"

typedef struct {
    feed_parser *parser;
    /* For the key of each $badfilter rule, bit `flags` is set for each rule that is canceled. */
    riddle_map *keys;
} rule_resolver;

static_assert(RULE_ZONE <= 32, "each combination of flags needs a bit of a uint64_t");

static uint64_t get_key_bit(uint32_t flags) {
    return UINT64_C(1) << (flags & ~RULE_BADFILTER);
}

static uint64_t *find_key(const rule_resolver *resolver, const feed_item *rule) {
    return resolver->keys ? riddle_map_find_bytes(resolver->keys, rule->key.bytes) : nullptr;
}

static void index_keys(rule_resolver *resolver) {
    feed_parser *parser = resolver->parser;
    riddle_check_status(parser, riddle_map_new(&resolver->keys, RIDDLE_KEYS_BYTES, nullptr));
    feed_item rule = {};
    for (span rules = array_to_span(&parser->rules);
         !has_failed(parser) && consume_item(&rules, &rule);) {
        if (!(rule.tag & RULE_BADFILTER))
            continue;
        uint64_t *bits = riddle_map_find_or_insert_bytes(resolver->keys, rule.key.bytes, nullptr);
        if (bits)
            *bits |= get_key_bit(rule.tag);
        else
            riddle_check_status(parser, RIDDLE_ERROR_MEMORY);
    }
}

/* Zones list a name and its wildcard on adjacent lines. If `rules` starts with the other half of
 * such a pair, this consumes it and widens `rule` to both. */
static void merge_zone_pair(feed_item *rule, span *rules) {
    span key = span_from_bytes(rule->key.bytes), rest = *rules;
    feed_item next = {};
    if (!(rule->tag & RULE_ZONE) || rule->key.type != RIDDLE_DOMAIN ||
        !consume_item(&rest, &next) || next.tag != rule->tag || next.key.type != RIDDLE_DOMAIN)
        return;
    span next_key = span_from_bytes(next.key.bytes);
    if (get_domain_scope(key) != get_domain_scope(next_key) &&
        are_spans_equal(get_domain_name(key), get_domain_name(next_key)) &&
        (is_empty(next.label) || are_spans_equal(rule->label, next.label))) {
        rule->key.bytes = span_to_bytes(get_domain_name(key));
        *rules = rest;
    }
}

/* Emits the rules for which `flags & mask` is `selected`. */
static void emit_rules(const rule_resolver *resolver, uint32_t mask, uint32_t selected) {
    feed_parser *parser = resolver->parser;
    feed_item rule = {};
    for (span rules = array_to_span(&parser->rules); consume_item(&rules, &rule);) {
        if ((rule.tag & (mask | RULE_BADFILTER)) != selected)
            continue;
        uint64_t *bits = find_key(resolver, &rule);
        if (bits && *bits & get_key_bit(rule.tag))
            continue;
        merge_zone_pair(&rule, &rules);
        if (rule.tag & RULE_EXCEPTION)
            riddle_emit_exception(parser, &rule.key,
                                  rule.tag & RULE_ZONE ? ITEM_EXCEPTION : ITEM_OVERRIDE);
        else
            riddle_emit_entry(parser, &rule.key, rule.label);
    }
}

void riddle_resolve_rules(feed_parser *parser, riddle_bytes source_name) {
    uint32_t flags = parser->rule_flags;
    rule_resolver resolver = {.parser = parser};
    parser->is_resolving_rules = true;
    parser->line_number = 0; /* rules do not keep theirs */
    if (flags & RULE_BADFILTER)
        index_keys(&resolver);
    /* Exceptions apply to one source, so important rules escape them in a second source. */
    uint32_t important = flags & RULE_EXCEPTION ? flags & RULE_IMPORTANT : 0;
    emit_rules(&resolver, RULE_EXCEPTION | important, 0);
    if (flags & RULE_EXCEPTION)
        emit_rules(&resolver, RULE_EXCEPTION, RULE_EXCEPTION);
    if (important && !has_failed(parser)) {
        riddle_check_status(parser, riddle_list_begin_source(parser->list, source_name));
        emit_rules(&resolver, RULE_EXCEPTION | important, important);
        emit_rules(&resolver, RULE_EXCEPTION | important, RULE_EXCEPTION | important);
    }
    riddle_map_free(resolver.keys);
}
