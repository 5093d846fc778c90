# A version has its source, its binaries, or both.
#   upstream, debian: where the source comes from.
#   maker: whose binaries these are. `release` is the version of Intel's wheels.
#   built: the options that all of them have.
#   builds: for each its `os`, `threading`, the sha256 of its `files`, any packages that it
#     `requires`, and the oldest `libstdc++` that it loads on.
#   faults: what its binaries are known to get wrong, as `text`, and the `function` that a program
#     must call to be affected. The core is not affected.
#   withdrawn: a bug that affects ordinary use, for which the version is refused on x86-64.
sources:
  "3.13.4":
    upstream:
      url: https://github.com/uxlfoundation/oneDNN/archive/refs/tags/v3.13.4.tar.gz
      sha256: 1e9a4d8dbca13260344931540ad6f0f67dad781d6ca5b75d942fbf6fc3397696
    maker: conda-forge
    faults:
      - text: The weight gradient of a 1x1 convolution with a stride can be wrong, crash or hang for nhwc data, above all with AVX2.
        function: dnnl_convolution_backward_weights_primitive_desc_create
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
      ukernel: False
      sparse: True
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
    upstream:
      url: https://github.com/uxlfoundation/oneDNN/archive/refs/tags/v3.12.1.tar.gz
      sha256: e1db6e9c3771ba137a6e9292c31870471362977760d0ca00adef2fd39e23840b
    maker: conda-forge
    withdrawn: On several threads, a float32 matmul that broadcasts over a batch gives wrong values.
    faults:
      - text: The weight gradient of a 1x1 convolution with a stride can be wrong, crash or hang for nhwc data, above all with AVX2.
        function: dnnl_convolution_backward_weights_primitive_desc_create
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
      ukernel: False
      sparse: True
    builds:
      - os: Linux
        threading: gnu
        libstdc++: {gcc: "11", symbols: GLIBCXX_3.4.29}
        files:
          onednn-3.12.1-omp_h83de36e_0: ae307596eeb966932398edf174bcbe2ad6254c86a75b39fd0f1f9eb5664eccc7
  "3.11.1":
    upstream:
      url: https://github.com/uxlfoundation/oneDNN/archive/refs/tags/v3.11.1.tar.gz
      sha256: 0ed141ee3ecf2856aef4966154a19b408faac50234581aeed4bd6e9dad09de68
    maker: conda-forge
    faults:
      - text: The weight gradient of a 1x1 convolution with a stride can be wrong, crash or hang for nhwc data, above all with AVX2.
        function: dnnl_convolution_backward_weights_primitive_desc_create
      - text: With VNNI, an int8 convolution of one channel can be wrong if its left and right padding differ.
        function: dnnl_convolution_forward_primitive_desc_create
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
      ukernel: False
      sparse: True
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
  "3.2.0":
    upstream:
      url: https://github.com/uxlfoundation/oneDNN/archive/refs/tags/v3.2.tar.gz
      sha256: 8b1db9cc5799ae39c2a567eb836962de0346d79fbc3d8e6f7090a3d9f8729129
    maker: Intel
    release: "2023.2.0"
    faults:
      - text: The weight gradient of a 1x1 convolution with a stride can be wrong, crash or hang for nhwc data, above all with AVX2.
        function: dnnl_convolution_backward_weights_primitive_desc_create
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
      ukernel: False
      sparse: True
    builds:
      - os: Linux
        threading: gnu
        files:
          onednn-cpu-gomp: 2f22a54d6a890ed14bfa185d42a4be65d8b5b1df85dc1f0f3a9abe31620416fb
          onednn-devel-cpu-gomp: 9763c69e8c907e119056bd52ad918ca84ac9ba939d130a99dfa95ccca3e5e284
      - os: Linux
        threading: intel
        requires: ["intel-compiler-rt/[*]"]
        files:
          onednn-cpu-iomp: 7c53517b801ee09254d3cf267786cdd5748fbd7e85123e840801255c5eac56b8
          onednn-devel-cpu-iomp: 67d879f7829b74677e52673e30b34d1a066e7c011e42d0a15515e472fa74caab
      - os: Linux
        threading: tbb
        requires: ["intel-compiler-rt/[*]"]
        files:
          onednn-cpu-tbb: 3265b317e9d74ee42f3b7fe4ba0e6d8347a400f0e9c1531fa80b0bfa18d76b13
          onednn-devel-cpu-tbb: d76b9ddf0ac717b5c5caa89e9922ec752d175e6f0492503f3baa8499607bec82
      - os: Windows
        threading: msvc
        files:
          onednn-cpu-vcomp: a6316b7287aa308ba30282bbe1550e30281020671f2c66e5c863cb91e0cf2b05
          onednn-devel-cpu-vcomp: 89aaa13809d739c99e23ed8a79da1f0384f2ab2aff07878f1410722f4a2a029e
      - os: Windows
        threading: intel
        requires: ["intel-compiler-rt/[*]"]
        files:
          onednn-cpu-iomp: df6fb7dce84f531fa90dedf7d68d3621be5d34874c1cf30e189c92b66beae482
          onednn-devel-cpu-iomp: 9dcc0f6a05f5b168241af84bb08d88e92879067f6c9638529d3ae401d643a264
      - os: Windows
        threading: tbb
        requires: ["intel-compiler-rt/[*]"]
        files:
          onednn-cpu-tbb: 2d60deb6cbb287af3b94e25a2d00221a806269625cf2671a177bce3498868a36
          onednn-devel-cpu-tbb: 63fa49ba2f2fffa95900f6fa2ffc56edf96e947e3c58b0066a56b285fb3a8158
  "2.4.0":
    maker: Intel
    release: "2021.4.0"
    built:
      shared: True
      fPIC: True
      workload: training
      primitives: all
      isa: all
      graph: False
      verbose: True
      blas: internal
      gpu: none
      ukernel: False
      sparse: False
    builds:
      - os: Linux
        threading: gnu
        files:
          onednn-cpu-gomp: 7bbf077522afcf3167ba71e50aaf49df23252a86a482916697c5e0b6979260af
          onednn-devel-cpu-gomp: 7ca1f8a520ec3708c26f01fc42b1c937c19a2c092cb8fa2d176c0d44aacf9342
      - os: Linux
        threading: intel
        files:
          onednn-cpu-iomp: 872059229cc4c5f8af385a3a5e989643f6fe98822f2ba5cf9df149bca0eb7215
          onednn-devel-cpu-iomp: b20e2e6dc458f31c41927bf74ce0b61253b97d056eaecfb13efa94fa0c7072da
      - os: Linux
        threading: tbb
        files:
          onednn-cpu-tbb: dd66115b6d815ebe01f2a357f44788810de932e37cfa19d4ff67d90618a8ab10
          onednn-devel-cpu-tbb: 345f66b4ae5e8a64dc963a78241978db42ecb1592b6cbc5e3748389c671733e9
      - os: Windows
        threading: msvc
        files:
          onednn-cpu-vcomp: 935516fecce5ea0944b42043441c39afa37a4869e9296827cf31aca99936d0ac
          onednn-devel-cpu-vcomp: 8830345e685aa95f8d8880bf9ffe6bee102904ec45d9ecd734ba3ee175d6051a
      - os: Windows
        threading: intel
        files:
          onednn-cpu-iomp: f12ea151db3a18305ba2dcad9e22b0def572e5333ed28aec450c2f9ad2d4a6e9
          onednn-devel-cpu-iomp: e472c0485ae60a214d04fc71038d644025fdd8b0125c225e4579915a90c479c7
      - os: Windows
        threading: tbb
        files:
          onednn-cpu-tbb: 4b201e64aadae1e514ca59ecfeae78effc38bb8f68cf81ca87f9c2c0af95fda5
          onednn-devel-cpu-tbb: e1bbd54a2a09d3424943221176a08536870f9806e78549248b66770fe318f4eb
# As in ConanCenter. No binary has a patch, so a version that lists one is always compiled.
patches:
  "3.7.2":
    - patch_file: patches/3.7.2-arm-depthwise-gradient.patch
      patch_description: Keep the SVE kernel for depthwise weight gradients to the padding that it gets right
      patch_type: bugfix
    - patch_file: patches/3.7.2-strided-pointwise-gradient.patch
      patch_description: Keep the 1x1 weight gradient within its buffer for strided data with the channels last
      patch_type: bugfix
