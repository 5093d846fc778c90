versions:
  "2026.2.2-shared":
    folder: "."
  "2026.2.0":
    folder: "."
  "2026.1.0":
    folder: "."
  "2026.0.0":
    folder: "."
  "2025.3.1":
    folder: "."
  "2025.2.0":
    folder: "."
  "2025.1.0":
    folder: "."
  "2025.0.1":
    folder: "."
  "2024.2.2":
    folder: "."
