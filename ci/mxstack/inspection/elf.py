"""Reads ELF files by their segments, as the dynamic loader does."""

from functools import cached_property
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import GNUHashTable

from mxstack.inspection.binary import Binary

MAGIC = b"\x7fELF"
ARCHITECTURES = {"EM_X86_64": "x86_64", "EM_AARCH64": "armv8", "EM_386": "x86"}


def is_defined(symbol: Any) -> bool:
    return symbol is not None and symbol["st_shndx"] != "SHN_UNDEF"


class Elf(Binary):
    format = "ELF"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self.parsing():
            self._file: Any = ELFFile(self.data)  # type: ignore[arg-type]
            self.is_linked = self._file["e_type"] in ("ET_EXEC", "ET_DYN")
            self.arch = ARCHITECTURES.get(self._file["e_machine"], str(self._file["e_machine"]))
            segments: Any = self._file.iter_segments("PT_DYNAMIC")
            self._dynamic: Any = next(segments, None)
            tags = list(self._dynamic.iter_tags()) if self._dynamic else []
            interpreter = next(self._file.iter_segments("PT_INTERP"), None)

        def values(kind: str) -> list[str]:
            return [getattr(tag, kind) for tag in tags if tag["d_tag"] == f"DT_{kind.upper()}"]

        self.needed = values("needed")
        self.soname = next(iter(values("soname")), path.name)
        self.runpath = [folder for each in values("runpath") for folder in each.split(":")]
        rpath = [folder for each in values("rpath") for folder in each.split(":")]
        self.rpath = [] if self.runpath else rpath
        self.is_program = self._file["e_type"] == "ET_EXEC" or interpreter is not None

    @cached_property
    def _hash_table(self) -> Any:
        """It finds one of MKL's 60,000 symbols without reading the others."""
        offset = self._dynamic.get_table_offset("DT_GNU_HASH")[1] if self._dynamic else None
        return GNUHashTable(self._file, offset, self._dynamic) if offset else None

    @cached_property
    def imports(self) -> set[str]:
        with self.parsing():
            if self._dynamic is None:
                return set()
            count = self._dynamic.num_symbols()
            # A library's undefined symbols come before those in the hash table.
            if self._hash_table and not self.is_program:
                count = self._hash_table.params["symoffset"]
            symbols = map(self._dynamic.get_symbol, range(1, count))
            return {symbol.name for symbol in symbols if not is_defined(symbol)}

    def export(self, name: str) -> int | None:
        with self.parsing():
            if self._hash_table:
                return address_of([self._hash_table.get_symbol(name)])
            return address_of(self._dynamic and self._dynamic.get_symbol_by_name(name))

    def symbol(self, name: str) -> int | None:
        exported = self.export(name)
        if exported is not None or not self.contains(name.encode()):
            return exported
        with self.parsing():
            table = self._file.get_section_by_name(".symtab")
            return address_of(table and table.get_symbol_by_name(name))

    def read(self, address: int, size: int) -> bytes:
        with self.parsing():
            offset = next(self._file.address_offsets(address), len(self.data))
            return self.data[offset : offset + size]


def address_of(symbols: Any) -> int | None:
    return next((symbol["st_value"] for symbol in symbols or () if is_defined(symbol)), None)
