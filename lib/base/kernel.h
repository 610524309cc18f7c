/* Run-time dispatch between instruction sets.
 *
 * A file named *_kernel.c is compiled once for each instruction set. It defines KERNEL(name); a
 * header declares all the variants with DECLARE_KERNELS; callers select one with
 * DISPATCH_KERNEL. */
#ifndef RIDDLE_BASE_KERNEL_H
#define RIDDLE_BASE_KERNEL_H

/* In rising order of preference. */
typedef enum { KERNEL_PORTABLE, KERNEL_NEON, KERNEL_AVX2, KERNEL_AVX512 } riddle_kernel;

bool riddle_kernel_is_supported(riddle_kernel kernel);
riddle_kernel riddle_kernel_select(void);

#if defined(__x86_64__)
#define DECLARE_KERNELS(type, name) type name##_portable, name##_avx2, name##_avx512
#define DISPATCH_KERNEL(kernel, name)                                                              \
    ((kernel) == KERNEL_AVX512 ? name##_avx512                                                     \
     : (kernel) == KERNEL_AVX2 ? name##_avx2                                                       \
                               : name##_portable)
#elif defined(__aarch64__)
#define DECLARE_KERNELS(type, name) type name##_portable, name##_neon
#define DISPATCH_KERNEL(kernel, name) ((kernel) == KERNEL_NEON ? name##_neon : name##_portable)
#else
#define DECLARE_KERNELS(type, name) type name##_portable
#define DISPATCH_KERNEL(kernel, name) ((void)(kernel), name##_portable)
#endif

#endif
