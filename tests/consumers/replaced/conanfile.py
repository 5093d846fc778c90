"""A recipe as written for ConanCenter's packages."""

from conan import ConanFile
from conan.tools.cmake import CMake


class Consumer(ConanFile):
    name = "consumer"
    version = "1"
    package_type = "static-library"
    settings = "os", "arch", "compiler", "build_type"
    exports_sources = "*"
    generators = "CMakeToolchain", "CMakeDeps", "PkgConfigDeps"

    def requirements(self):
        self.requires("openblas/[>=0.3.24 <1]", options={"build_lapack": True})
        self.requires("fftw/3.3.10")

    def validate(self):
        assert self.dependencies["openblas"].options.build_lapack
        assert self.dependencies["fftw"].options.precision_single

    def build(self):
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package_info(self):
        self.cpp_info.requires = ["openblas::openblas_component", "fftw::fftwlib_double"]
