versions:
  "2025.3.2":
    folder: "."
