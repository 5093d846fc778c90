versions:
  "2021.19.0":
    folder: "."
