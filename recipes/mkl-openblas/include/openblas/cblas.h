#ifndef CBLAS_H
#define CBLAS_H

#include <mkl_cblas.h>

#include "openblas_config.h"

// MKL spells this one CBLAS_LAYOUT, and code for OpenBLAS also writes `enum CBLAS_ORDER`.
#define CBLAS_ORDER CBLAS_LAYOUT

#endif
