"""Reads Windows programs and DLLs."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pefile

from mxstack.errors import Failure
from mxstack.inspection.binary import Binary

MAGIC = b"MZ"
ARCHITECTURES = {0x8664: "x86_64", 0xAA64: "armv8", 0x14C: "x86"}
# Ordinals have 16 bits. pefile's default is 8,192, and mkl_rt has 50,000.
MOST_EXPORTS = 1 << 16


class Pe(Binary):
    format = "PE"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self.parsing():
            self._file = pefile.PE(data=self.data, fast_load=True, max_symbol_exports=MOST_EXPORTS)
            self.arch = ARCHITECTURES.get(self._file.FILE_HEADER.Machine, "unknown")
            self.is_program = not self._file.FILE_HEADER.IMAGE_FILE_DLL
            self.imports_by_dll: dict[str, set[str]] = {}
            for entry in (*self._directory("IMPORT", ()), *self._directory("DELAY_IMPORT", ())):
                names = self.imports_by_dll.setdefault(entry.dll.decode("latin-1"), set())
                names.update(each.name.decode("latin-1") for each in entry.imports if each.name)
        ends = (each.PointerToRawData + each.SizeOfRawData for each in self._file.sections)
        if max(ends, default=0) > len(self.data):
            raise Failure(f"{path} is a damaged PE file: it is truncated.")
        self.soname = path.name.lower()
        self.needed = list(self.imports_by_dll)

    def _directory(self, name: str, default: Any) -> Any:
        self._file.parse_data_directories([pefile.DIRECTORY_ENTRY[f"IMAGE_DIRECTORY_ENTRY_{name}"]])
        return getattr(self._file, f"DIRECTORY_ENTRY_{name}", default)

    @property
    def imports(self) -> set[str]:
        return set().union(*self.imports_by_dll.values())

    @cached_property
    def _exports(self) -> dict[bytes, int]:
        with self.parsing():
            table = self._directory("EXPORT", None)
            return {each.name: each.address for each in table.symbols} if table else {}

    def export(self, name: str) -> int | None:
        return self._exports.get(name.encode()) if self.contains(name.encode()) else None

    def symbol(self, name: str) -> int | None:
        return self.export(name)

    def read(self, address: int, size: int) -> bytes:
        with self.parsing():
            return bytes(self._file.get_data(address, size))
