# A tiny package as mxstack 0.1.0 signed and uploaded it, its public key, and that release's matrix.
# Each archive holds one line of text. Never make this file again: it stands for what users have.
reference: mkl/0.1#d375f99e8821fcaa0ef55812183861ed:da39a3ee5e6b4b0d3255bfef95601890afd80709#8f3e6857541f6021bab55b06b8d9e532
key: |
  -----BEGIN PUBLIC KEY-----
  MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEEqgzgnCvZkv0P0JLmavyKEp3eynC
  fKZbkHaiyLMq7onEOtOc3mmNX8UdkCkkaCObcYFoTnrt8gR7onb8sTXZJA==
  -----END PUBLIC KEY-----
matrix: |
  # What a release holds. `./mxstack matrix --dry-run` shows the binaries that this comes to, and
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
    # The stack as each host gets it by default.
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
        onednn_version: 3.7.2

    - package: mkl
      versions: [2025.3.1, 2026.2.0]
      profiles: [linux-gcc, windows-msvc]
      options:
        shared: [True, False]
        interface: [lp64, ilp64]
      exclude:
        # The older line is kept only for those who already link it.
        - version: 2025.3.1
          interface: ilp64

    # What MXNet 1.9's own sources compile against.
    - package: mxnet-headers
      profiles: linux-gcc
      options:
        blas: mkl
        mkldnn: True

    - package: onednn
      versions: 2.4.0
      profiles: windows-msvc
recipe:
  conan_export.tgz: !!binary |
    H4sICAAAAAAA/2NvbmFuX2V4cG9ydC50Z3oA7dO9CsIwGIXhzl5FryDNX9N2EHRz9BYKBhQsSo3Q
    y7dFRRyqU6qF91kSkuF8hByRiWy1rbuNr3e+TaKQd2OrlMa+9sO5klrpJO3ijPPuegl128dPkfWH
    dJk24dD4pSqq0khtSyWKqrJGucWvZ0N8e388+1aELsTLGErtrB3vf192lRtlCpdbrfv+K2fyJJ2k
    k8/+t6fTxyf4dj9T6/TxA2g7AAAAAAAAAAAAAADALN0A5u0EiQAoAAA=
  conan_sources.tgz: !!binary |
    H4sICAAAAAAA/2NvbmFuX3NvdXJjZXMudGd6AO3TuwrCMBiG4c5eReYOaU49DYJujt5CwYCCpdJW
    6OXboiIO1anVwvssCUng+4d8MpLRZl90O18cfB1MQt2NrUpZ99oP51oZbQLRTTPOu2vTFnUfP0fW
    HzKZKNtT6dc6zTOrjMu0TPPc5TZb/Xo2TK8pysvZy+OUGUOpE+fG+29UoGOrbZrEzpi+/9q4JBCz
    dPLZ/7qq2k/vvt0vVBSKrXh8AhFGdB4AAAAAAAAAAAAAAGBhbvIagxUAKAAA
  conanfile.py: |
    from conan import ConanFile
    from conan.tools.files import copy


    class Sample(ConanFile):
        name = "mkl"
        version = "0.1"
        exports = "helper.txt"
        exports_sources = "sample.h"

        def package(self):
            copy(self, "sample.h", self.source_folder, self.package_folder)
  conanmanifest.txt: |
    1798302484
    conanfile.py: b2cf5c95969907fd1f619376224026eb
    export_source/sample.h: 60e867929ab468e218e4c4986ce6eaef
    helper.txt: 4159085ece324242d5668a84992504a1
  metadata/sign/mxstack-statement.json: |-
    {
      "format": 1,
      "reference": "mkl/0.1#d375f99e8821fcaa0ef55812183861ed",
      "files": {
        "sign/pkgsign-manifest.json": "bdb321ae26a04b803c0059b804e08ffeb0455ace5c6204474cb7ccc248b2bcec"
      }
    }
  metadata/sign/mxstack-statement.json.sig: !!binary |
    MEUCIQCYLHuZL2TVSTP9+QvGg8Fl8CBOPh3ZG5JkTxH6ireq/gIgc7u9cHCL45S+V7/rxF/StPeR
    UwKMBd4BrDqdZEbeGl4=
  metadata/sign/pkgsign-manifest.json: |-
    {
      "files": [
        {
          "file": "conan_export.tgz",
          "sha256": "c67c2f097128984f09a564bb2bf4d7ed474e9774f228f3aa900f4c52f30b97ed"
        },
        {
          "file": "conan_sources.tgz",
          "sha256": "f831a865468b1d6a4cddea89a6a3d39e1d4e6a5ca0032b93baab60b3438ddcbc"
        },
        {
          "file": "conanfile.py",
          "sha256": "5402d77a12bb502f5ac1888962f5856b8ff8e8c7101e92b3bd58e54aadc6105b"
        },
        {
          "file": "conanmanifest.txt",
          "sha256": "71b615580a60efcc07f63abfeab35a1574d2b3ed5ff692ff9e24ba0cbb0e9a95"
        }
      ]
    }
  metadata/sign/pkgsign-signatures.json: |-
    {
      "signatures": [
        {
          "method": "openssl-dgst-sha256",
          "provider": "mxstack",
          "sign_artifacts": {
            "manifest": "pkgsign-manifest.json",
            "statement": "mxstack-statement.json",
            "signature": "mxstack-statement.json.sig"
          }
        }
      ]
    }
package:
  conan_package.tgz: !!binary |
    H4sICAAAAAAA/2NvbmFuX3BhY2thZ2UudGd6AO3TuwrCMBiG4c5eReYOaU49DYJujt5CwYCCpdJW
    6OXboiIO1anVwvssCUng+4d8MpLRZl90O18cfB1MQt2NrUpZ99oP51oZbQLRTTPOu2vTFnUfP0fW
    HzKZKNtT6dc6zTOrjMu0TPPc5TZb/Xo2TK8pysvZy+OUGUOpE+fG+29UoGOrbZrEzpi+/9q4JBCz
    dPLZ/7qq2k/vvt0vVBSKrXh8AhFGdB4AAAAAAAAAAAAAAGBhbvIagxUAKAAA
  conaninfo.txt: ''
  conanmanifest.txt: |
    1798302484
    conaninfo.txt: d41d8cd98f00b204e9800998ecf8427e
    sample.h: 60e867929ab468e218e4c4986ce6eaef
  metadata/mxstack/check.json: '{"format": 1}'
  metadata/mxstack/conan.lock: |
    {
        "version": "0.5",
        "requires": [
            "mkl/0.1#d375f99e8821fcaa0ef55812183861ed%1798302484.5657682"
        ],
        "build_requires": [],
        "python_requires": [],
        "config_requires": []
    }
  metadata/mxstack/sbom.cdx.json: '{"bomFormat": "CycloneDX"}'
  metadata/sign/mxstack-statement.json: |-
    {
      "format": 1,
      "reference": "mkl/0.1#d375f99e8821fcaa0ef55812183861ed:da39a3ee5e6b4b0d3255bfef95601890afd80709#8f3e6857541f6021bab55b06b8d9e532",
      "files": {
        "sign/pkgsign-manifest.json": "bf8328cf85c6245268411a701cb9c9f3a3618b7322a30dfd65645b8130bdc6fa",
        "mxstack/check.json": "5e5fbf8b2105e97e80ad17d9d85a76a6bb9359654d7937f7e783a7d2a40b5098",
        "mxstack/conan.lock": "8124e69c75e59351f70b530d0d2cf039c7e4c82314e8c54bf02566970085b03d",
        "mxstack/sbom.cdx.json": "3fb974902205514a4899b51cae63cc149a2a0fde3ee01aed488bc2406871a877"
      }
    }
  metadata/sign/mxstack-statement.json.sig: !!binary |
    MEYCIQDiavVFM3Z9Y3s5msrhL1ubsxYWdGhDZotLjWYdJzGppwIhAJ6bPFPhAV8g2qoRe4to/B0N
    YR6ZkhkFa5pXmZqaX7+5
  metadata/sign/pkgsign-manifest.json: |-
    {
      "files": [
        {
          "file": "conan_package.tgz",
          "sha256": "0b79e78a57b413a2b94ede9f0a1e0065b215b8287d6dee4114ab96e1186ff923"
        },
        {
          "file": "conaninfo.txt",
          "sha256": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
        },
        {
          "file": "conanmanifest.txt",
          "sha256": "c46ae2fcc69cb9669d87e2545e944977b1391c51ae047cf5aad0ce72536f8ac6"
        }
      ]
    }
  metadata/sign/pkgsign-signatures.json: |-
    {
      "signatures": [
        {
          "method": "openssl-dgst-sha256",
          "provider": "mxstack",
          "sign_artifacts": {
            "manifest": "pkgsign-manifest.json",
            "statement": "mxstack-statement.json",
            "signature": "mxstack-statement.json.sig"
          }
        }
      ]
    }
