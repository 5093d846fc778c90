versions:
  "3.3.10":
    folder: "."
