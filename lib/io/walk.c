/* fts(3) would stat every file, which takes a quarter of the time to search a small one. This walk
 * uses the type in each directory entry. */
#include "io/walk.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

typedef struct {
    /* Offsets in `walk->names`, where each name follows its type byte and ends in NUL. */
    size_t first_name, next_name;
    size_t path_size;
    dev_t device;
    ino_t inode;
} directory_frame;

void riddle_init_walk(riddle_walk *walk, const riddle_walk_rules *rules) {
    *walk = (riddle_walk){.rules = rules, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void riddle_destroy_walk(riddle_walk *walk) {
    array_free(&walk->directory_stack);
    array_free(&walk->names);
    array_free(&walk->path);
    for (size_t i = 0; i < WALK_QUEUE_CAPACITY; i++)
        array_free(&walk->queue[i].path_storage);
}

static bool is_device(mode_t mode) {
    return S_ISCHR(mode) || S_ISBLK(mode) || S_ISSOCK(mode) || S_ISFIFO(mode);
}

static char *get_path(const riddle_walk *walk) {
    return (char *)array_data(&walk->path);
}

static bool append_to_path(riddle_walk *walk, const char *text) {
    if (!array_append(&walk->path, text, strlen(text)))
        return false;
    get_path(walk)[walk->path.size] = '\0';
    return true;
}

static size_t get_depth(const riddle_walk *walk) {
    return ARRAY_COUNT(&walk->directory_stack, directory_frame);
}

/* Returns 0 or an errno value. */
static int push_directory(riddle_walk *walk, DIR *directory, const struct stat *status) {
    if (!ARRAY_PUSH(
            &walk->directory_stack, directory_frame,
            {walk->names.size, walk->names.size, walk->path.size, status->st_dev, status->st_ino}))
        return ENOMEM;
    for (struct dirent *entry; errno = 0, (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        size_t size = strlen(entry->d_name) + 1;
        uint8_t *record = array_extend(&walk->names, 1 + size);
        if (!record)
            return ENOMEM;
        record[0] = entry->d_type;
        memcpy(record + 1, entry->d_name, size);
    }
    return errno;
}

/* Lists the directory at `walk->path`. Returns whether `item` reports a failure to do so. */
static bool enter_directory(riddle_walk *walk, riddle_walk_item *item) {
    DIR *directory = opendir(walk->path.size ? get_path(walk) : ".");
    struct stat status = {};
    item->system_error = !directory || fstat(dirfd(directory), &status) != 0 ? errno : 0;
    const directory_frame *parents = ARRAY_ITEMS(&walk->directory_stack, directory_frame);
    for (size_t i = 0; i < get_depth(walk); i++)
        item->is_loop |= parents[i].device == status.st_dev && parents[i].inode == status.st_ino;
    if (directory && !item->system_error && !item->is_loop)
        item->system_error = push_directory(walk, directory, &status);
    if (directory)
        closedir(directory);
    return item->system_error || item->is_loop;
}

/* Visits the next name in the deepest directory. Returns whether that yields `item`. */
static bool visit_name(riddle_walk *walk, riddle_walk_item *item) {
    const riddle_walk_rules *rules = walk->rules;
    directory_frame *parent =
        ARRAY_ITEMS(&walk->directory_stack, directory_frame) + get_depth(walk) - 1;
    if (parent->next_name == walk->names.size) {
        walk->names.size = parent->first_name;
        walk->directory_stack.size -= sizeof *parent;
        return false;
    }
    const char *name = (char *)array_data(&walk->names) + parent->next_name + 1;
    struct stat status = {.st_mode = (mode_t)DTTOIF(name[-1])};
    parent->next_name += strlen(name) + 2;
    walk->path.size = parent->path_size;
    bool needs_slash = walk->path.size && get_path(walk)[walk->path.size - 1] != '/';
    bool has_path = (!needs_slash || append_to_path(walk, "/")) && append_to_path(walk, name);
    *item = (riddle_walk_item){.path = has_path ? get_path(walk) : name, .is_in_directory = true};
    if (!has_path) {
        item->system_error = ENOMEM;
        return true;
    }

    if ((!status.st_mode || (S_ISLNK(status.st_mode) && rules->follow_links)) &&
        (rules->follow_links ? stat : lstat)(item->path, &status) != 0)
        item->system_error = errno;
    if (!riddle_accepts_name(&rules->filter, name, S_ISDIR(status.st_mode)))
        return false;
    if (S_ISDIR(status.st_mode))
        return enter_directory(walk, item);
    item->is_regular = S_ISREG(status.st_mode);
    bool reads_devices = rules->devices == DEVICES_READ ||
                         (rules->devices == DEVICES_READ_IF_NAMED && rules->follow_links);
    if (item->is_regular || item->system_error || (is_device(status.st_mode) && reads_devices))
        return true;
    item->skipped_type = status.st_mode & S_IFMT;
    return rules->yields_skipped;
}

/* Returns whether the operand itself yields `item`. */
static bool visit_operand(riddle_walk *walk, const char *path, riddle_walk_item *item) {
    const riddle_walk_rules *rules = walk->rules;
    *item = (riddle_walk_item){.path = strcmp(path, "-") == 0 ? nullptr : path};
    if (!item->path)
        return true;
    struct stat status;
    if (stat(path, &status) != 0) {
        item->system_error = errno;
        return true;
    }
    item->is_regular = S_ISREG(status.st_mode);
    if (rules->operand_count && !riddle_accepts_name(&rules->filter, path, S_ISDIR(status.st_mode)))
        return false;
    if (!S_ISDIR(status.st_mode))
        return !is_device(status.st_mode) || rules->devices != DEVICES_SKIP;
    if (rules->directories != DIRECTORIES_RECURSE)
        return rules->directories == DIRECTORIES_READ;
    /* A working directory that was not named is not part of the paths either. */
    walk->path.size = 0;
    if (!append_to_path(walk, rules->operand_count ? path : "")) {
        item->system_error = ENOMEM;
        return true;
    }
    while (walk->path.size > 2 && strcmp(get_path(walk) + walk->path.size - 2, "//") == 0)
        get_path(walk)[--walk->path.size] = '\0';
    return enter_directory(walk, item);
}

static bool find_next_item(riddle_walk *walk, riddle_walk_item *item) {
    const riddle_walk_rules *rules = walk->rules;
    for (;;) {
        while (get_depth(walk))
            if (visit_name(walk, item))
                return true;
        if (walk->operand_index == max_size(rules->operand_count, 1))
            return false;
        const char *implied = rules->directories == DIRECTORIES_RECURSE ? "." : "-";
        size_t index = walk->operand_index++;
        if (visit_operand(walk, rules->operand_count ? rules->operands[index] : implied, item))
            return true;
    }
}

static size_t get_queue_length(const riddle_walk *walk) {
    return walk->added_count - walk->taken_count;
}

/* Queues `item` with its own copy of the path. */
static void enqueue_item(riddle_walk *walk, riddle_walk_item item) {
    riddle_walk_item *slot = &walk->queue[walk->added_count % WALK_QUEUE_CAPACITY];
    item.path_storage = slot->path_storage;
    item.path_storage.size = 0;
    if (item.path && array_append(&item.path_storage, item.path, strlen(item.path) + 1)) {
        item.path = (char *)array_data(&item.path_storage);
    } else if (item.path) {
        item.path = "(directory entry)";
        item.system_error = ENOMEM;
    }
    *slot = item;
    walk->added_count++;
}

bool riddle_get_next_file(riddle_walk *walk, riddle_walk_item *item) {
    if (get_queue_length(walk) == 0) {
        pthread_mutex_lock(&walk->lock);
        riddle_walk_item found;
        if (get_queue_length(walk) == 0 && find_next_item(walk, &found))
            enqueue_item(walk, found);
        pthread_mutex_unlock(&walk->lock);
        if (get_queue_length(walk) == 0)
            return false;
    }
    riddle_walk_item *slot = &walk->queue[walk->taken_count % WALK_QUEUE_CAPACITY];
    riddle_array spare_storage = item->path_storage;
    *item = *slot;
    slot->path_storage = spare_storage;
    walk->taken_count++;
    return true;
}

void riddle_walk_ahead(riddle_walk *walk) {
    if (get_queue_length(walk) > WALK_QUEUE_CAPACITY / 2 || pthread_mutex_trylock(&walk->lock) != 0)
        return;
    /* Counts names, not files: where most are excluded, the caller's result would be delayed. */
    riddle_walk_item found;
    for (size_t count = WALK_QUEUE_CAPACITY - get_queue_length(walk); count > 0 && get_depth(walk);
         count--)
        if (visit_name(walk, &found))
            enqueue_item(walk, found);
    pthread_mutex_unlock(&walk->lock);
}
