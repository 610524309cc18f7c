/* The library loads libarchive, libbz2, liblz4, liblzma and libpsl on first use, by soname.
 * auditwheel neither sees those names nor keeps them when it bundles a library. So a wheel has one
 * stub that is linked against all five, and the linker sends the library's calls of dlopen here.
 * dlsym searches the stub's dependencies. */
#ifdef WRAPS_DLOPEN

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap option fixes these names. */
void *__real_dlopen(const char *soname, int flags);
void *__wrap_dlopen(const char *soname, int flags);

void *__wrap_dlopen(const char *, int flags) {
    return __real_dlopen("$ORIGIN/libriddle-optional.so", flags);
}
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
