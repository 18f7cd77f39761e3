/* The engines' kernels use the vector types of base/. */
#include "base/simd.h"
