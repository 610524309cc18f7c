#include "common/status_line.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"

#define ERASE_TO_END "\33[K"

/* Recursive, since a failed write reports its error while the line is suspended. It also keeps
 * the messages of different threads apart. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool is_drawn, is_inside_line;

bool status_line_is_supported(void) {
    const char *terminal = getenv("TERM");
    return terminal && strcmp(terminal, "dumb") != 0 && isatty(STDERR_FILENO);
}

static bool is_background_job(void) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* The last column stays empty, so that the line never wraps. */
static int get_max_width(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : 79;
}

void status_line_draw(const char *text) {
    /* The cursor returns to column 0, where the output of a later command in the shell pipeline
     * overwrites the line. */
    char line[256];
    snprintf(line, sizeof line, "%.*s" ERASE_TO_END "\r", get_max_width(), text);
    pthread_mutex_lock(&lock);
    if (!is_inside_line && !is_background_job())
        is_drawn = riddle_write_all(STDERR_FILENO, line, strlen(line));
    pthread_mutex_unlock(&lock);
}

void status_line_suspend(void) {
    pthread_mutex_lock(&lock);
    if (is_drawn)
        riddle_write_all(STDERR_FILENO, ERASE_TO_END, strlen(ERASE_TO_END));
    is_drawn = false;
}

void status_line_resume(bool ends_line) {
    is_inside_line = !ends_line;
    pthread_mutex_unlock(&lock);
}
