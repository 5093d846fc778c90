from conan import ConanFile
from conan.tools.cmake import CMake, cmake_layout


class Application(ConanFile):
    name = "{{ name | lower }}"
    version = "0.1"
    package_type = "application"
    settings = "os", "arch", "compiler", "build_type"
    # This oneDNN has binaries for Linux and Windows. onednn/[>=3] is newer; Windows compiles it.
    requires = "mkl/2026.2.0", "onednn/3.2.0"
    generators = "CMakeDeps", "CMakeToolchain"
    exports_sources = "CMakeLists.txt", "main.cc"

    def layout(self) -> None:
        cmake_layout(self)

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
