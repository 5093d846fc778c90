# Intel's wheels. common/onednn_prebuilt.py describes the keys; `release` is the wheels' version.
sources:
  "3.2.0":
    release: "2023.2.0"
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
