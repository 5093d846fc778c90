# The release of FFTW whose names this package has. Nothing is downloaded.
sources:
  "3.3.10": {}
  "3.3.10-mkl": {}
