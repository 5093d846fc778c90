# mkl-fftw under the name of ConanCenter's package, for the profile replace/fftw. The suffix -mkl
# makes the version a pre-release, which version ranges do not match.
versions:
  "3.3.10-mkl":
    folder: ../mkl-fftw
