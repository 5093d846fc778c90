"""One package for one host with one set of options."""

import hashlib
import json
from dataclasses import dataclass

# A release needs every binary, even those that Conan would skip for the top package's consumer.
EVERY_BINARY = "tools.graph:skip_binaries=False"


@dataclass(frozen=True)
class Configuration:
    reference: str
    profiles: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    conf: tuple[str, ...] = ()
    # Conan's own arguments for the build machine's profile.
    for_build: tuple[str, ...] = ()
    # More references for the same graph.
    beside: tuple[str, ...] = ()
    # Forbid stand-in builds (see common/stand_in.py), even if the profile would make one.
    real: bool = False

    def __str__(self) -> str:
        own = f"{self.name}/*:"
        options = (option.removeprefix(own) for option in self.options)
        return " ".join((self.reference, *self.beside, *self.profiles, *self.settings, *options))

    @property
    def name(self) -> str:
        return self.reference.partition("/")[0]

    @property
    def key(self) -> str:
        """An id that is the same on every machine; a package id depends on the local compiler."""
        text = json.dumps([self.reference, self.profiles, sorted(self.options)])
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def requires(self) -> list[str]:
        return [f"--requires={reference}" for reference in (self.reference, *self.beside)]

    def arguments(self) -> list[str]:
        options = ("*:stand_in=False",) * self.real + self.options
        asked = {"profile": self.profiles, "options": options, "settings": self.settings}
        asked["conf"] = (*self.conf, EVERY_BINARY)
        for_host = (f"--{name}={value}" for name, values in asked.items() for value in values)
        return [*for_host, *self.for_build]
