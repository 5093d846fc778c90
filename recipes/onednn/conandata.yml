sources:
  "3.7.2":
    # units.cmake was written for this version's files.
    units: True
    upstream:
      url: https://github.com/uxlfoundation/oneDNN/archive/refs/tags/v3.7.2.tar.gz
      sha256: 21068e8cd2bf4077916bf31452eab5ac9998e620e1b22630a88f79c334857a5c
    # Upstream's tree, less the bundled spdlog and gtest, which this build does not use.
    debian:
      suite: trixie
      sha256: 0cc51ca26c1af6a2bb1e71e378e7046f3ceb3e71791ee9d4e246d50f904a6ea6
