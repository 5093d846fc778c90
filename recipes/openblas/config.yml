# mkl-openblas under the very name of ConanCenter's package, for the profile replace/openblas.
# No version range takes a version that has a label.
versions:
  "0.3.30-mkl":
    folder: ../mkl-openblas
