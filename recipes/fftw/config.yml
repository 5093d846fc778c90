# mkl-fftw under the very name of ConanCenter's package, for the profile replace/fftw.
# No version range takes a version that has a label.
versions:
  "3.3.10-mkl":
    folder: ../mkl-fftw
