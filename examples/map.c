/* Counts the words of standard input, and prints how often each argument occurs.
 *
 *     echo to be or not to be | example_map be not that */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <riddle/map.h>

int main(int argc, char **argv) {
    riddle_map *counts;
    if (riddle_map_new(&counts, RIDDLE_KEYS_BYTES, NULL) != RIDDLE_OK)
        return EXIT_FAILURE;

    for (char word[256]; scanf("%255s", word) == 1;) {
        uint64_t *count =
            riddle_map_find_or_insert_bytes(counts, (riddle_bytes){word, strlen(word)}, NULL);
        if (!count) {
            riddle_map_free(counts);
            return EXIT_FAILURE;
        }
        ++*count;
    }

    printf("%zu different words\n", riddle_map_count(counts));
    for (int i = 1; i < argc; i++) {
        const uint64_t *count =
            riddle_map_find_bytes(counts, (riddle_bytes){argv[i], strlen(argv[i])});
        printf("%s: %" PRIu64 "\n", argv[i], count ? *count : 0);
    }
    riddle_map_free(counts);
    return EXIT_SUCCESS;
}
