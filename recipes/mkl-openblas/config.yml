versions:
  "0.3.30":
    folder: "."
