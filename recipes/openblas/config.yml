# mkl-openblas under the name of ConanCenter's package, for the profile replace/openblas. The suffix
# -mkl makes the version a pre-release, which version ranges do not match.
versions:
  "0.3.30-mkl":
    folder: ../mkl-openblas
