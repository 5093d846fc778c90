"""A team's library on MKL, or one on that library. Conan is given its name and its type."""

from conan import ConanFile
from conan.tools.cmake import CMake, cmake_layout


class Library(ConanFile):
    version = "1.0"
    settings = "os", "arch", "compiler", "build_type"
    exports_sources = "CMakeLists.txt", "*.c"
    generators = "CMakeToolchain", "CMakeDeps"

    def configure(self):
        kind = self.name.rpartition("-")[2]
        if kind != "untyped":
            self.package_type = f"{kind}-library"

    def requirements(self):
        beneath = "pivots-static/1.0" if self.name.startswith("above") else "mkl/[*]"
        self.requires(beneath, transitive_headers=True, transitive_libs=True)

    def layout(self):
        cmake_layout(self)

    def build(self):
        cmake = CMake(self)
        cmake.configure({"BUILD_SHARED_LIBS": self.name.endswith("shared"), "NAME": self.name})
        cmake.build()

    def package(self):
        CMake(self).install()

    def package_info(self):
        self.cpp_info.libs, self.cpp_info.includedirs = [self.name], []
