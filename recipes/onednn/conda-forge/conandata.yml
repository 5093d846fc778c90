# conda-forge's packages for linux-64. common/onednn_prebuilt.py describes the keys.
sources:
  "3.13.4":
    built:
      shared: True
      fPIC: True
      workload: training
      primitives: all
      isa: all
      graph: True
      verbose: True
      blas: internal
      gpu: none
    builds:
      - os: Linux
        threading: gnu
        libstdc++: {gcc: "11", symbols: GLIBCXX_3.4.29}
        files:
          onednn-3.13.4-omp_h64ed1e9_0: 9fd0ca36c2983d40bc07b14eecfaca6f9fafdf078f0ef5c45f6491d2cf1140d7
      - os: Linux
        threading: threadpool
        libstdc++: {gcc: "11", symbols: GLIBCXX_3.4.29}
        files:
          onednn-3.13.4-threadpool_h2b436bf_0: f47678d107dcaf363a35e94bd2c28323e1038d02947f2bb52830eca2af3e9ff6
  "3.12.1":
    built:
      shared: True
      fPIC: True
      workload: training
      primitives: all
      isa: all
      graph: True
      verbose: True
      blas: internal
      gpu: none
    builds:
      - os: Linux
        threading: gnu
        libstdc++: {gcc: "11", symbols: GLIBCXX_3.4.29}
        files:
          onednn-3.12.1-omp_h83de36e_0: ae307596eeb966932398edf174bcbe2ad6254c86a75b39fd0f1f9eb5664eccc7
  "3.11.1":
    built:
      shared: True
      fPIC: True
      workload: training
      primitives: all
      isa: all
      graph: True
      verbose: True
      blas: internal
      gpu: none
    builds:
      - os: Linux
        threading: gnu
        libstdc++: {gcc: "11", symbols: GLIBCXX_3.4.29}
        files:
          onednn-3.11.1-omp_h83de36e_0: bcc0f0dd3f4d133b52227ecf1f3003b1a1ddc738f0cd44636a11b14cc03426e0
      - os: Linux
        threading: threadpool
        libstdc++: {gcc: "11", symbols: GLIBCXX_3.4.29}
        files:
          onednn-3.11.1-threadpool_h77e0eb8_0: 727b2ab3ed9c07a5dd037b385075d60fa6003ae092ea7096dc6a0f514b512f7f
