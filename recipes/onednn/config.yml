versions:
  "3.13.4":
    folder: "."
  "3.13.2":
    folder: sycl
  "3.12.1":
    folder: "."
  "3.11.1":
    folder: "."
  "3.9.1":
    folder: sycl
  "3.7.2":
    folder: "."
  "3.2.0":
    folder: "."
  "2.4.0":
    folder: "."
