from pathlib import Path
from runpy import run_path
from typing import Any

from conan.tools.files import save

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import check, facts_runtime, host, wheels

LIBRARIES = ("libmpi.so.12", "libmpicxx.so.12", "libmpifort.so.12", "libmpi_ilp64.so.4")
# Intel's compiler wrappers find the package only through this variable.
WRAPPER = """#!/bin/sh
I_MPI_ROOT=$(cd "$(dirname "$0")/.." && pwd)
export I_MPI_ROOT
exec "$I_MPI_ROOT/opt/mpi/wrappers/${0##*/}" "$@"
"""
HINT = """if(NOT MPI_HOME)
  get_filename_component(MPI_HOME "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
endif()
"""


class IntelMpi(wheels.FromWheels):
    name = "intel-mpi"
    description = "Intel MPI with its launcher and compiler wrappers, repackaged unmodified"
    license = "LicenseRef-Intel-Simplified-Software-License"
    homepage = "https://www.intel.com/content/www/us/en/developer/tools/oneapi/mpi-library.html"
    package_type = "shared-library"
    settings: Any = ("os", "arch")
    # Every MPI defines MPI_Init, and their ABIs differ.
    provides = "mpich", "openmpi"

    def validate(self) -> None:
        self.refuse(
            (
                self.settings.os != "Linux" or self.settings.arch != "x86_64",
                "Intel MPI is packaged for Linux on x86_64 only. Set -o 'mkl/*:mpi=none'.",
            ),
            host.glibc_rule(self),
        )

    def package(self) -> None:
        package = Path(self.package_folder)
        programs = ("bin/mpiexec.hydra", "bin/mpirun", "bin/hydra_*")
        compilers = ("bin/mpic*", "bin/mpif*", "bin/mpig*", "bin/mpii*")
        wanted = {
            "include/*": "include",
            "opt/mpi/etc/tuning_*": "opt/mpi/etc",
            **{f"lib/{name}": "lib" for name in LIBRARIES},
            **dict.fromkeys(programs, "bin"),
            **dict.fromkeys(compilers, "opt/mpi/wrappers"),
        }
        wheels.unpack(self, self.wheels, wanted)
        for name in LIBRARIES:
            wheels.link_name(self, name)
        # The wrappers test for this file to detect that Fortran's modules are in include/mpi.
        (package / "lib/mpi/debug").mkdir(parents=True)
        (package / "lib/mpi/debug/libmpi.so").symlink_to("../../libmpi.so.12")
        wrappers = list(package.glob("opt/mpi/wrappers/*"))
        for wrapper in wrappers:
            save(self, str(package / "bin" / wrapper.name), WRAPPER)
        for program in (*wrappers, *package.glob("bin/*")):
            program.chmod(program.stat().st_mode | 0o111)
        (package / "bin/mpiexec").symlink_to("mpiexec.hydra")
        save(self, str(package / "lib/cmake/intel-mpi-home.cmake"), HINT)
        check.verify(self, facts_runtime.read)

    def package_info(self) -> None:
        super().package_info()
        self.cpp_info.libs = ["mpi"]
        self.cpp_info.set_property("pkg_config_name", "impi")
        # These hints make CMake's own FindMPI find this package before the system's MPI.
        self.cpp_info.builddirs = ["bin"]
        self.cpp_info.set_property("cmake_build_modules", ["lib/cmake/intel-mpi-home.cmake"])
        self.buildenv_info.prepend_path("PATH", str(Path(self.package_folder, "bin")))
        for environment in (self.buildenv_info, self.runenv_info):
            environment.define_path("I_MPI_ROOT", self.package_folder)
