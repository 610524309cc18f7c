/* Remembers its arguments from run to run, in a filter that it keeps in a file.
 *
 *     example_bloom seen.bloom ant bee */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <riddle/bloom.h>

int main(int argc, char **argv) {
    if (argc < 2)
        return EXIT_FAILURE;
    riddle_bloom *filter;
    riddle_status status = riddle_bloom_load_file(&filter, argv[1]);
    if (status == RIDDLE_ERROR_SYSTEM && errno == ENOENT)
        status = riddle_bloom_new(&filter, &(riddle_bloom_options){.capacity = 1000, .rate = 1e-6});

    for (int i = 2; i < argc && status == RIDDLE_OK; i++) {
        bool is_new;
        status = riddle_bloom_add_bytes(filter, (riddle_bytes){argv[i], strlen(argv[i])}, &is_new);
        if (status == RIDDLE_OK)
            printf("%s: %s\n", argv[i], is_new ? "new" : "probably seen");
    }

    if (status == RIDDLE_OK)
        status = riddle_bloom_save_file(filter, argv[1]);
    if (status != RIDDLE_OK)
        fprintf(stderr, "%s: %s\n", argv[1], riddle_status_text(status));
    riddle_bloom_free(filter);
    return status == RIDDLE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
