versions:
  "3.13.4":
    folder: conda-forge
  "3.13.2":
    folder: sycl
  "3.12.1":
    folder: conda-forge
  "3.11.1":
    folder: conda-forge
  "3.9.1":
    folder: sycl
  "3.7.2":
    folder: "."
  "3.2.0":
    folder: binary
  "2.4.0":
    folder: binary
