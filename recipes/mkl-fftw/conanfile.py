from pathlib import Path
from runpy import run_path
from typing import Any

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import replacement

PRECISIONS = {"double": "fftw3", "single": "fftw3f"}
# The options of ConanCenter's recipe, split into features that MKL always has and never has.
PRESENT = ("precision_double", "precision_single", "openmp", "threads", "combinedthreads")
ABSENT = ("precision_longdouble", "precision_quad")


class MklFftw(replacement.Replacement):
    replaces = "fftw"
    description = "MKL under the names of ConanCenter's fftw"
    settings: Any = ("os", "arch")
    options: Any = {
        **replacement.OPTIONS,
        **{name: [True, False] for name in (*PRESENT, *ABSENT)},
        # MKL chooses its kernels at run time.
        "simd": [False, "sse", "sse2", "avx", "avx2"],
    }
    default_options = {
        **dict.fromkeys(("fPIC", *PRESENT), True),
        **dict.fromkeys(("simd", *ABSENT), False),
    }

    def requirements(self) -> None:
        self.require_mkl(fftw=True)

    def validate(self) -> None:
        self.refuse(
            *self.common_rules(),
            (not self.mkl_options.fftw, f"{self.name} needs -o 'mkl/*:fftw=True'."),
            *(
                (
                    self.options.get_safe(name),
                    f"MKL computes in single and double precision only. Set -o '*:{name}=False', "
                    "or drop -pr replace/fftw.",
                )
                for name in ABSENT
            ),
        )

    def package(self) -> None:
        kinds = ("", "_omp", "_threads")
        self.finish_package(name + kind for name in PRECISIONS.values() for kind in kinds)

    def package_info(self) -> None:
        self.cpp_info.set_property("cmake_file_name", "FFTW3")
        self.cpp_info.set_property("cmake_target_name", "fftw::fftw")
        self.cpp_info.set_property("pkg_config_name", "fftw")
        for precision, name in PRECISIONS.items():
            component = self.cpp_info.components[f"fftwlib_{precision}"]
            component.set_property("cmake_target_name", f"FFTW3::{name}")
            component.set_property("pkg_config_name", name)
            component.requires = ["mkl::mkl"]
        # The one component of older revisions of ConanCenter's recipe.
        self.cpp_info.components["fftwlib"].requires = ["fftwlib_double"]
        self.show_the_linker_mkl()
