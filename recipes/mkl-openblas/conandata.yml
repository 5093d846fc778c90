# The release of OpenBLAS whose names this package has. Nothing is downloaded.
sources:
  "0.3.30": {}
  "0.3.30-mkl": {}
