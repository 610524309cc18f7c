/* Watches the files of a list set, and loads the set again on a background thread when one of them
 * is replaced. If the new files cannot be loaded, it prints a warning and offers no new set. */
#ifndef RIDDLE_LISTS_RELOADER_H
#define RIDDLE_LISTS_RELOADER_H

#include "lists/set.h"

typedef struct list_reloader list_reloader;

/* Call it before opening the first set, so that no replacement is missed. `options` must outlive
 * the reloader. Returns nullptr, which the other functions accept, if a list is not a regular file
 * and so cannot be read twice. */
list_reloader *start_list_reloader(const list_options *options, riddle_list_use use);

/* Returns the set that was loaded since the last call, or nullptr. Never blocks. The caller must
 * pass the result to free_list_set. */
list_set *take_reloaded_set(list_reloader *reloader);

/* Closes and frees a set that was allocated with malloc. Accepts nullptr. */
void free_list_set(list_set *set);

void stop_list_reloader(list_reloader *reloader);

#endif
