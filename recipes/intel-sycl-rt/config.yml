versions:
  "2026.2.1":
    folder: "."
  "2025.3.3":
    folder: "."
