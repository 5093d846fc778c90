# The builds in a release. `./mxstack matrix --dry-run` lists the binaries that they expand to, and
# docs/publishing.md describes the format.
format: 1

# The GitHub runner that builds each profile.
runners:
  linux-gcc: ubuntu-24.04
  linux-clang: ubuntu-24.04
  linux-armv8: ubuntu-24.04-arm
  windows-msvc: windows-2022
  windows-msvc-debug: windows-2022
  windows-msvc-static: windows-2022
  windows-mingw: windows-2022
  macos-armv8: macos-15
  macos-x86_64: macos-15-intel

builds:
  # The whole stack with default options, on every platform.
  - package: mxnet-core
    profiles:
      - linux-gcc
      - linux-clang
      - linux-armv8
      - windows-msvc
      - windows-msvc-debug
      - windows-msvc-static
      - windows-mingw
      - macos-armv8
      - macos-x86_64

  - package: mxnet-core
    profiles: [linux-gcc, windows-msvc]
    options:
      threading: [intel, tbb]

  - package: mxnet-core
    profiles: [linux-gcc, windows-msvc]
    options:
      onednn_version: source

  - package: mkl
    profiles: [linux-gcc, windows-msvc]
    options:
      shared: [True, False]
      interface: [lp64, ilp64]

  # Older releases, kept for projects that already link them.
  - package: mkl
    versions: 2025.3.1
    profiles: [linux-gcc, windows-msvc]
    options:
      shared: [True, False]

  - package: mxnet-core
    profiles: linux-gcc
    options:
      onednn_version: 3.2.0

  # What MXNet 1.9's own sources compile against.
  - package: mxnet-headers
    profiles: linux-gcc
    options:
      blas: mkl
      mkldnn: True

  - package: onednn
    versions: 2.4.0
    profiles: windows-msvc
