from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path
from runpy import run_path
from typing import Any

from conan.tools.files import copy, replace_in_file

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import check, facts_headers, wheels

# Left undefined, several of these default to 1 and ask for headers or instructions that the host
# may not have.
OFF = (
    "DMLC_LOG_STACK_TRACE",
    "MSHADOW_USE_ARMPL",
    "MSHADOW_USE_CBLAS",
    "MSHADOW_USE_CUDA",
    "MSHADOW_USE_F16C",
    "MSHADOW_USE_SSE",
    "MXNET_USE_BLAS_APPLE",
    "MXNET_USE_BLAS_ATLAS",
    "MXNET_USE_BLAS_OPEN",
    "MXNET_USE_CUDA",
    "MXNET_USE_OPENCV",
)
MKL = ("MSHADOW_USE_MKL", "MXNET_USE_BLAS_MKL", "USE_MKL")


class MxnetHeaders(wheels.FromWheels):
    name = "mxnet-headers"
    description = "Apache MXNet's headers (mxnet, mshadow, dmlc, nnvm, dlpack) and lib_api.cc"
    license = "Apache-2.0"
    homepage = "https://mxnet.apache.org"
    package_type = "header-library"
    options: Any = {"blas": ["none", "mkl"], "mkldnn": [False, True]}
    default_options = {"blas": "none", "mkldnn": False}
    options_description = {
        "blas": "The BLAS that mshadow uses. Sets every MKL macro",
        "mkldnn": "Sets MXNET_USE_MKLDNN, for which MXNet's headers need oneDNN 2.x",
    }
    carries = ("default_mkl",)

    def inputs(self, systems: list[str]) -> Iterator[Path]:
        """The headers come out of one system's wheel, and serve every host."""
        return super().inputs(["Linux"])

    def export_sources(self) -> None:
        # Apache's wheel has no licence file. Ours is the same licence, word for word.
        shutil.copy(COMMON.parent / "LICENSE", self.export_sources_folder)

    def requirements(self) -> None:
        if self.options.blas == "mkl":
            self.require(self.any_mkl)
        if self.options.mkldnn:
            self.require("onednn/[>=2 <3]")

    def package_id(self) -> None:
        # The options stay in the id, so that they also change the ids of consumers.
        self.info.requires.clear()

    def validate(self) -> None:
        onednn = self.dependencies["onednn"].ref if self.options.mkldnn else None
        self.refuse(
            (
                onednn and onednn.version >= "3",
                f"With mkldnn=True MXNet's headers compile against oneDNN 2.x only, not {onednn}. "
                "Require onednn/[<3], or set -o 'mxnet-headers/*:mkldnn=False'.",
            )
        )

    def package(self) -> None:
        # The wheel's private copy of oneDNN's headers would shadow the onednn package.
        projects = ("dlpack", "dmlc", "mshadow", "mxnet", "nnvm")
        wanted = {f"mxnet/include/{name}/*": f"include/{name}" for name in projects}
        wanted["mxnet/src/lib_api.cc"] = "src"
        wheels.unpack(self, self.pinned["Linux"], wanted, system="Linux")
        # Since C++20 a constructor cannot be named with template arguments.
        header = str(Path(self.package_folder, "include/dmlc/parameter.h"))
        for name in ("FieldEntry<int>", "FieldEntry<optional<int> >"):
            replace_in_file(self, header, f"{name}() :", "FieldEntry() /* Changed by mxstack. */ :")
        # This header uses bool and uint32_t without including their headers.
        header = str(Path(self.package_folder, "include/mxnet/c_predict_api.h"))
        guard = "#define MXNET_C_PREDICT_API_H_\n"
        added = "\n/* Added by mxstack. */\n#include <stdbool.h>\n#include <stdint.h>\n"
        replace_in_file(self, header, guard, guard + added)
        copy(self, "LICENSE", self.source_folder, str(Path(self.package_folder, "licenses")))
        check.verify(self, facts_headers.read)

    def package_info(self) -> None:
        super().package_info()
        self.cpp_info.set_property("cmake_target_name", "mxnet::headers")
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        self.cpp_info.srcdirs = ["src"]
        self.cpp_info.defines = [
            *(f"{macro}=0" for macro in OFF),
            *(f"{macro}={int(self.options.blas == 'mkl')}" for macro in MKL),
            f"MXNET_USE_MKLDNN={int(bool(self.options.mkldnn))}",
        ]
