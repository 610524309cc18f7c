/* Maps stream offsets to the frames that carried them. A match that waits for its context is
 * reported after its own frame, which is then looked up here. */
#ifndef RIDDLE_PCAP_ORIGINS_H
#define RIDDLE_PCAP_ORIGINS_H

#include "pcap/packet.h"

typedef struct {
    uint64_t start, end;
    frame_reference frame;
} origin;

/* nullptr is an empty list. */
typedef struct {
    size_t count, capacity;
    size_t frame_bytes; /* retained by the items' frame references, for -w */
    origin items[];     /* in order */
} origin_list;

void append_origin(origin_list **list, origin added);

/* Erases the origins that lie wholly within [start, end). */
void erase_origins(origin_list *list, uint64_t start, uint64_t end);

/* Returns the latest frame that carried any byte of [start, end). Its number is 0 if there is none.
 */
frame_reference find_latest_frame(const origin_list *list, uint64_t start, uint64_t end);

/* Appends the origins of `source` that overlap [start, end), clipped to that range and shifted so
 * that `start` becomes `destination_offset`. */
void copy_origins(origin_list **list, const origin_list *source, uint64_t start, uint64_t end,
                  uint64_t destination_offset);

size_t get_origins_size(const origin_list *list);
void free_origins(origin_list *list);

#endif
