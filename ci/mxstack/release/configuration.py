"""One package for one host with one set of options."""

import hashlib
import json
from dataclasses import dataclass

# A release needs the binaries that a consumer of the top package alone could do without.
EVERY_BINARY = "tools.graph:skip_binaries=False"


@dataclass(frozen=True)
class Configuration:
    reference: str
    profiles: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    conf: tuple[str, ...] = ()
    # More references for the same graph.
    beside: tuple[str, ...] = ()
    # No stand-in will do, even where the profile would build one.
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
        """The same on every machine, unlike a package id, which follows the compiler found."""
        text = json.dumps([self.reference, self.profiles, sorted(self.options)])
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def requires(self) -> list[str]:
        return [f"--requires={reference}" for reference in (self.reference, *self.beside)]

    def arguments(self) -> list[str]:
        options = ("*:stand_in=False",) * self.real + self.options
        asked = {"profile": self.profiles, "options": options, "settings": self.settings}
        asked["conf"] = (*self.conf, EVERY_BINARY)
        return [f"--{name}={value}" for name, values in asked.items() for value in values]
