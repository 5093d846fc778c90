/* For projects that look for this header in FFTW's own folder. */
#include <fftw-checked/fftw3.h>
