/* A transient line at the bottom of the terminal on standard error. Code that writes to the
 * terminal erases it first, so that it never mixes with results or messages. Thread-safe. */
#ifndef RIDDLE_COMMON_STATUS_LINE_H
#define RIDDLE_COMMON_STATUS_LINE_H

/* Returns whether standard error is a terminal that can erase a line. */
bool status_line_is_supported(void);

/* Replaces the line. It does nothing in a background job, or in the middle of an output line. */
void status_line_draw(const char *text);

/* These enclose a write to the terminal: the first erases the line and blocks drawing.
 * `ends_line` says whether the write ended with a newline. */
void status_line_suspend(void);
void status_line_resume(bool ends_line);

#endif
