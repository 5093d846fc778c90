# Intel's wheels. ../conandata.yml describes the keys, except `sycl`, which is the release of the
# SYCL runtime that they were built for.
sources:
  "3.13.2":
    maker: Intel
    release: "2026.1.0"
    sycl: "2026.2"
    built:
      shared: True
      fPIC: True
      workload: training
      primitives: all
      isa: all
      graph: True
      verbose: True
      blas: internal
      gpu: sycl
      ukernel: False
      sparse: True
    builds:
      - os: Linux
        threading: tbb
        files:
          onednn: b04a8ffa6ebcd011f1091902d59d9707c2f620cce626fba2961520c671f3247f
          onednn-devel: 5dc592efaed768834ac02d9086b350e08440501b11ea3f6b230a66551c9b5fac
  "3.9.1":
    maker: Intel
    release: "2025.3.0"
    sycl: "2025.3"
    built:
      shared: True
      fPIC: True
      workload: training
      primitives: all
      isa: all
      graph: True
      verbose: True
      blas: internal
      gpu: sycl
      ukernel: False
      sparse: True
    builds:
      - os: Linux
        threading: tbb
        files:
          onednn: bdf85e0c14705b14867adb7c436268ea89016b5dacdbfa3721c552df0891a0f3
          onednn-devel: 3897b4ae65f09e289c10eef98455de069b08b5ac670a34921d406018362f5c95
