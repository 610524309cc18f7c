#include "common/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "common/status_line.h"

static char pending[OUTPUT_BATCH];
static size_t pending_size;

[[noreturn]] static void fail_to_write(void) {
    /* If SIGPIPE is ignored, a closed pipe (as after `| head`) still ends the process silently. */
    if (errno == EPIPE)
        _exit(EXIT_ERROR);
    fail("write error: %s", strerror(errno));
}

static void write_all(const char *data, size_t size) {
    static int is_terminal = -1;
    if (size == 0)
        return;
    if (is_terminal < 0)
        is_terminal = isatty(STDOUT_FILENO);
    if (is_terminal)
        status_line_suspend();
    if (!riddle_write_all(STDOUT_FILENO, data, size)) {
        /* `data` lies in a mapped file that has shrunk. Reading it raises SIGBUS, whose handler
         * names the file. */
        for (size_t i = 0; errno == EFAULT && i < size; i++)
            (void)((const volatile char *)data)[i];
        fail_to_write();
    }
    if (is_terminal)
        status_line_resume(data[size - 1] == '\n');
}

void output_flush(void) {
    write_all(pending, pending_size);
    pending_size = 0;
}

void output_write(const void *data, size_t size) {
    if (pending_size + size > sizeof pending)
        output_flush();
    if (size >= sizeof pending) {
        write_all(data, size);
    } else if (size) {
        memcpy(pending + pending_size, data, size);
        pending_size += size;
    }
}

void output_text(const char *text) {
    output_write(text, strlen(text));
}

void output_format(const char *format, ...) {
    char *text = nullptr;
    va_list values;
    va_start(values, format);
    int size = vasprintf(&text, format, values);
    va_end(values);
    output_text(check_allocation(size < 0 ? nullptr : text));
    free(text);
}

void output_buffer(buffer *text) {
    output_write(buffer_data(text), text->size);
    text->size = 0;
}

void output_close(void) {
    output_flush();
    if (close(STDOUT_FILENO) != 0)
        fail_to_write();
}

void write_whole_file(const char *path, riddle_bytes content) {
    if (strcmp(path, "-") == 0) {
        output_write(content.data, content.size);
        return;
    }
    riddle_atomic_file file;
    if (riddle_atomic_file_open(&file, path, FILE_SHARED) &&
        riddle_write_all(file.fd, content.data, content.size) &&
        riddle_atomic_file_commit(&file, true))
        return;
    riddle_atomic_file_abort(&file);
    fail("%s: %s", path, strerror(errno));
}
