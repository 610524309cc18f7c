/* Looks up a domain that only libidn2 can normalize, so that a missing dependency fails to link. */
#include <stdio.h>
#include <string.h>

#include <riddle/list.h>

static riddle_bytes bytes_from_string(const char *text) {
    return (riddle_bytes){text, strlen(text)};
}

int main(void) {
    riddle_list *list;
    uint32_t entry_id = RIDDLE_NOT_LISTED;
    riddle_status status =
        riddle_list_new(&list, &(riddle_list_options){.kind = RIDDLE_KIND_DOMAIN});
    if (status == RIDDLE_OK)
        status = riddle_list_add(list, bytes_from_string("bücher.example"), bytes_from_string(""));
    if (status == RIDDLE_OK)
        status = riddle_list_prepare(list, &(riddle_list_use){.many_keys = true, .threads = 1});
    if (status == RIDDLE_OK)
        status = riddle_list_find(list, bytes_from_string("www.xn--bcher-kva.example"), &entry_id);
    riddle_list_free(list);
    if (status != RIDDLE_OK) {
        fprintf(stderr, "%s\n", riddle_status_text(status));
        return 1;
    }
    puts(riddle_is_listed(entry_id) ? "listed" : "not listed");
    return 0;
}
