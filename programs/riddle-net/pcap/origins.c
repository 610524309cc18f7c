#include "pcap/origins.h"

void append_origin(origin_list **list, origin added) {
    origin_list head = *list ? **list : (origin_list){};
    if (head.count == head.capacity) {
        head.capacity = 2 * head.capacity + 3;
        *list = check_allocation(realloc(*list, sizeof head + head.capacity * sizeof added));
    }
    head.frame_bytes += get_retained_size(retain_frame(added.frame));
    (*list)->items[head.count++] = added;
    **list = head;
}

/* Returns the index of the first origin that ends after `offset`. */
static size_t find_first_ending_after(const origin_list *list, uint64_t offset) {
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void erase_origins(origin_list *list, uint64_t start, uint64_t end) {
    size_t first = find_first_ending_after(list, start);
    first += first < list->count && list->items[first].start < start;
    size_t end_index = first;
    for (; end_index < list->count && list->items[end_index].end <= end; end_index++) {
        list->frame_bytes -= get_retained_size(list->items[end_index].frame);
        release_frame(list->items[end_index].frame);
    }
    memmove(list->items + first, list->items + end_index,
            (list->count - end_index) * sizeof(origin));
    list->count -= end_index - first;
}

frame_reference find_latest_frame(const origin_list *list, uint64_t start, uint64_t end) {
    frame_reference latest = {};
    for (size_t i = find_first_ending_after(list, start);
         i < list->count && list->items[i].start < end; i++)
        if (list->items[i].frame.number >= latest.number)
            latest = list->items[i].frame;
    return latest;
}

void copy_origins(origin_list **list, const origin_list *source, uint64_t start, uint64_t end,
                  uint64_t destination_offset) {
    if (!source)
        return;
    for (size_t i = find_first_ending_after(source, start);
         i < source->count && source->items[i].start < end; i++) {
        const origin *item = &source->items[i];
        append_origin(list,
                      (origin){max_size(item->start, start) - start + destination_offset,
                               min_size(item->end, end) - start + destination_offset, item->frame});
    }
}

size_t get_origins_size(const origin_list *list) {
    return list ? sizeof *list + list->capacity * sizeof(origin) + list->frame_bytes : 0;
}

void free_origins(origin_list *list) {
    if (list)
        erase_origins(list, 0, UINT64_MAX);
    free(list);
}
