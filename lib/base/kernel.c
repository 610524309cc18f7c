#include "base/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "riddle/base.h"

static const char *const kernel_names[] = {
    [KERNEL_PORTABLE] = "portable",
    [KERNEL_NEON] = "neon",
    [KERNEL_AVX2] = "avx2",
    [KERNEL_AVX512] = "avx512",
};

/* The features are those that cmake/Kernels.cmake lets the compiler use. */
bool riddle_kernel_is_supported(riddle_kernel kernel) {
    switch (kernel) {
#if defined(__x86_64__)
    case KERNEL_AVX512:
        if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vl") ||
            !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vbmi") ||
            !__builtin_cpu_supports("avx512vbmi2") || !__builtin_cpu_supports("avx512vpopcntdq"))
            return false;
        [[fallthrough]];
    case KERNEL_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
               __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
#elif defined(__aarch64__)
    case KERNEL_NEON:
#endif
    case KERNEL_PORTABLE:
        return true;
    default:
        return false;
    }
}

riddle_kernel riddle_kernel_select(void) {
    const char *requested = getenv("RIDDLE_KERNEL");
    riddle_kernel best = KERNEL_PORTABLE;
    for (riddle_kernel kernel = KERNEL_PORTABLE; kernel <= KERNEL_AVX512; kernel++) {
        if (!riddle_kernel_is_supported(kernel))
            continue;
        if (requested && strcmp(requested, kernel_names[kernel]) == 0)
            return kernel;
        best = kernel;
    }
    return best;
}

const char *riddle_kernel_name(void) {
    return kernel_names[riddle_kernel_select()];
}
