/* Builds a list of address ranges with labels, and looks up each argument in it.
 *
 *     example_list 192.0.2.7 192.0.2.200 198.51.100.1 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <riddle/list.h>

static void check_status(riddle_status status) {
    if (status == RIDDLE_OK)
        return;
    fprintf(stderr, "%s\n", riddle_status_text(status));
    exit(EXIT_FAILURE);
}

static riddle_bytes make_bytes(const char *text) {
    return (riddle_bytes){text, strlen(text)};
}

int main(int argc, char **argv) {
    riddle_list *list;
    check_status(riddle_list_new(&list, &(riddle_list_options){.kind = RIDDLE_KIND_IP}));
    check_status(riddle_list_add(list, make_bytes("192.0.2.0/24"), make_bytes("office")));
    check_status(riddle_list_add(list, make_bytes("192.0.2.128/25"), make_bytes("guests")));
    check_status(riddle_list_prepare(list, &(riddle_list_use){.many_keys = true}));

    for (int i = 1; i < argc; i++) {
        uint32_t entry_id;
        check_status(riddle_list_find(list, make_bytes(argv[i]), &entry_id));
        riddle_list_entry entry = {.label = make_bytes("not listed")};
        if (riddle_is_listed(entry_id))
            check_status(riddle_list_get(list, entry_id, &entry));
        printf("%s: %.*s\n", argv[i], (int)entry.label.size, (const char *)entry.label.data);
    }
    riddle_list_free(list);
    return EXIT_SUCCESS;
}
