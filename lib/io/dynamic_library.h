/* Loads a library when a format first needs it. Linking libarchive would add 2.5 ms to every
 * start, for its libxml2 and ICU, and each smaller library 0.1 ms.
 *
 * A user lists the functions in an X macro, and gets a struct of pointers with the types that the
 * library's header declares:
 *
 *     #define FUNCTIONS(X) X(BZ2_bzDecompressInit) X(BZ2_bzDecompress)
 *     struct { FUNCTIONS(DECLARE_FUNCTION) } library;
 *     riddle_load_functions(BZ2_SONAME, FUNCTIONS(FUNCTION_NAME), &library, error);
 */
#ifndef RIDDLE_IO_DYNAMIC_LIBRARY_H
#define RIDDLE_IO_DYNAMIC_LIBRARY_H

#include "riddle/error.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared here
#define DECLARE_FUNCTION(name) typeof(name) *name;
#define FUNCTION_NAME(name) #name "\0"

/* Stores in `table` a pointer for each of the NUL-separated `names`. The library stays loaded.
 * Returns false after setting `error`. */
bool riddle_load_functions(const char *soname, const char *names, void *table, riddle_error *error);

#endif
