"""A team's shared library on MKL, which the program beside it links only through this."""

from conan import ConanFile
from conan.tools.cmake import CMake, cmake_layout
from conan.tools.files import save


class Scale(ConanFile):
    name = "scale"
    version = "1.0"
    package_type = "shared-library"
    settings = "os", "arch", "compiler", "build_type"
    requires = "mkl/[*]"
    generators = "CMakeDeps", "CMakeToolchain"
    exports_sources = "CMakeLists.txt", "scale.c"

    def layout(self):
        cmake_layout(self)

    def build(self):
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self):
        CMake(self).install()
        save(self, f"{self.package_folder}/licenses/LICENSE", "The team's own")

    def package_info(self):
        self.cpp_info.libs = ["scale"]
        self.cpp_info.includedirs = []
