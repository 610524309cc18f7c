#include "match/byte_model.h"

#include "base/bits.h"

/* Distributes the frequency `total` over `bytes` in a geometric series with ratio `decay`. */
static void add_frequencies(byte_model *model, const char *bytes, float total, float decay) {
    float sum = 0, weight = 1;
    for (const char *byte = bytes; *byte; byte++, weight *= decay)
        sum += weight;
    weight = total / sum;
    for (const char *byte = bytes; *byte; byte++, weight *= decay)
        model->frequency[(uint8_t)*byte] += weight;
}

byte_model riddle_make_background_model(void) {
    byte_model model;
    for (size_t byte = 0; byte < 256; byte++)
        model.frequency[byte] = 0.04F / 256;
    add_frequencies(&model, "etaoinsrlcdhupmfgwybvkxjqz", 0.44F, 0.9F);
    add_frequencies(&model, "0123546789", 0.2F, 0.88F);
    add_frequencies(&model, "TEASCINORMPDLGHFBUWVKXYZJQ", 0.08F, 0.92F);
    add_frequencies(&model, " .\"/:,-\t_=\n", 0.24F, 0.75F);
    return model;
}

byte_model riddle_make_text_model(const entry_view *entries, size_t count) {
    uint32_t byte_counts[256] = {};
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t back = min_size(entries[i].size, 64); back > 0; back--, total++)
            byte_counts[*(entries[i].end - back)]++;
    /* Smoothing: the more distinct bytes the sample has, the likelier the text has others. */
    for (size_t byte = 0; byte < 256; byte++)
        total += byte_counts[byte] ? 2 : 0;
    byte_model model = riddle_make_background_model();
    for (size_t byte = 0; byte < 256; byte++)
        model.frequency[byte] =
            0.5F * model.frequency[byte] + 0.5F * (float)byte_counts[byte] / (float)total;
    return model;
}

float riddle_get_set_frequency(const byte_model *model, const byte_set *set) {
    float total = 0;
    for (size_t byte = 0; byte < 256; byte++)
        total += byte_set_has(set, (uint8_t)byte) ? model->frequency[byte] : 0;
    return total;
}
