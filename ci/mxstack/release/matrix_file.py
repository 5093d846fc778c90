"""Reading matrix.yml. Every value is read as text, so that YAML guesses no types."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from conan.tools.scm import Version
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from mxstack.errors import Failure
from mxstack.project import listed_as
from mxstack.release import inputs
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Configuration

FORMAT = "1"
MAX_BYTES = 128 * 1024
MAX_DEPTH = 8
# A value counts again each time that a YAML alias repeats it.
MAX_VALUES = 20_000
MAX_EXCLUSIONS = 100
MAX_CONFIGURATIONS = 5_000
BOOLEANS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


@dataclass
class Matrix:
    file: Path
    # Each configuration once, with the line of the first entry that asks for it.
    lines: dict[Configuration, int] = field(default_factory=dict)
    runners: dict[str, str] = field(default_factory=dict)
    repeated: int = 0
    excluded: int = 0


class Mistake(Exception):
    def __init__(self, mark: Any, message: str) -> None:
        super().__init__(f"{mark.line + 1}: {message}")


class Loader(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: Node | None, index: Node | int | None) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Mistake(self.get_mark(), f"nested deeper than the limit of {MAX_DEPTH} levels.")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def choose(node: Node, text: str, known: Collection[str], what: str) -> str:
    """The canonical spelling of a name, boolean or version: `YES` is True, and 3.2 is 3.2.0."""
    folded = BOOLEANS.get(text.casefold(), text.casefold())
    for name in known:
        if folded == name.casefold() or (name[0].isdigit() and Version(name) == text[:40]):
            return name
    nearest = get_close_matches(text[:80], known, n=1)
    cure = f"Did you mean '{nearest[0]}'?" if nearest else f"Use {', '.join(known) or 'none'}."
    raise Mistake(node.start_mark, f"{text[:80]!r} is not {what}. {cure}")


class Reader:
    def __init__(self, file: Path, catalogue: Catalogue, profiles: Collection[str]) -> None:
        self.matrix, self.catalogue, self.profiles = Matrix(file), catalogue, profiles
        self.values = self.expanded = 0

    def count(self, node: Node) -> None:
        self.values += 1
        if self.values > MAX_VALUES:
            raise Mistake(node.start_mark, f"more values than the limit of {MAX_VALUES}.")

    def text(self, node: Node) -> str:
        self.count(node)
        text = node.value.strip() if isinstance(node, ScalarNode) else ""
        if not text or len(text) > 500 or not text.isprintable():
            raise Mistake(
                node.start_mark, "expected one value, on one line of at most 500 characters."
            )
        return text

    def several(self, node: Node) -> Sequence[Node]:
        """The items of a list. A single value counts as a list of one."""
        self.count(node)
        nodes: Sequence[Node] = node.value if isinstance(node, SequenceNode) else [node]
        if not nodes:
            raise Mistake(node.start_mark, "the list is empty. Add a value, or remove its key.")
        return nodes

    def mapping(self, node: Node | None, spell: Any) -> dict[str, Node]:
        """Read a mapping. `spell` returns a key's canonical spelling, or raises Mistake."""
        if node is None:
            return {}
        if not isinstance(node, MappingNode):
            raise Mistake(node.start_mark, "expected lines of `key: value`.")
        found: dict[str, Node] = {}
        for key, value in node.value:
            name = spell(key)
            if name in found:
                raise Mistake(key.start_mark, f"the key '{key.value}' is repeated.")
            found[name] = value
        return found

    def fields(self, node: Node, required: Sequence[str], *optional: str) -> dict[str, Node]:
        known = (*required, *optional)
        found = self.mapping(node, lambda key: choose(key, self.text(key), known, "a key here"))
        for name in required:
            if name not in found:
                raise Mistake(node.start_mark, f"the key '{name}' is missing.")
        return found

    def profile(self, node: Node) -> str:
        text = self.text(node)
        return text if text in self.profiles else choose(node, text, self.profiles, "a profile")

    def option(self, node: Node, own: str) -> str:
        """Normalise `option`, `name:option` or `name/*:option` to the last of these forms."""
        scope, _, option = self.text(node).rpartition(":")
        name = choose(node, scope.removesuffix("/*") or own, self.catalogue.versions, "our package")
        known = self.catalogue.options(name)
        return f"{name}/*:{choose(node, option, known, f'an option of {name}')}"

    def axis(self, key: str, node: Node, own: str) -> list[str]:
        """The values of `profiles`, of `versions` or of an option."""
        nodes = self.several(node)
        if key == "profiles":
            return [self.profile(each) for each in nodes]
        name, _, option = key.partition("/*:")
        known = self.catalogue.options(name)[option] if option else self.catalogue.versions[own]
        if "ANY" in known:
            return [self.text(each) for each in nodes]
        if option:
            return [choose(each, self.text(each), known, f"a value of {key}") for each in nodes]
        what = f"a version of {own}"
        return [choose(each, listed_as(own, self.text(each)), known, what) for each in nodes]

    def exclusions(self, node: Node, axes: Collection[str], own: str) -> Iterator[dict[str, Any]]:
        def spell(key: Node) -> str:
            plural = f"{self.text(key).casefold().removesuffix('s')}s"
            name = plural if plural in ("profiles", "versions") else self.option(key, own)
            if name not in axes:
                raise Mistake(key.start_mark, f"'{key.value}' is not among this entry's options.")
            return name

        rules = self.several(node)
        if len(rules) > MAX_EXCLUSIONS:
            raise Mistake(node.start_mark, f"more exclusions than the limit of {MAX_EXCLUSIONS}.")
        for rule in rules:
            if not (conditions := self.mapping(rule, spell)):
                raise Mistake(rule.start_mark, "an empty exclusion would exclude everything.")
            yield {key: set(self.axis(key, value, own)) for key, value in conditions.items()}

    def build(self, node: Node) -> None:
        found = self.fields(node, ("package", "profiles"), "versions", "options", "exclude")
        package = found["package"]
        own = choose(package, self.text(package), self.catalogue.versions, "our package")
        options = self.mapping(found.get("options"), lambda key: self.option(key, own))
        given = {key: found[key] for key in ("versions", "profiles") if key in found} | options
        axes = {"versions": [self.catalogue.reference(own).partition("/")[2]]}
        axes |= {key: self.axis(key, value, own) for key, value in given.items()}
        self.expanded += math.prod(map(len, axes.values()))
        if self.expanded > MAX_CONFIGURATIONS:
            message = f"expands to more configurations than the limit of {MAX_CONFIGURATIONS}."
            raise Mistake(node.start_mark, message)
        rules = list(self.exclusions(found["exclude"], axes, own)) if "exclude" in found else []
        for values in itertools.product(*axes.values()):
            chosen = dict(zip(axes, values, strict=True))
            configuration = Configuration(
                f"{own}/{chosen['versions']}",
                (chosen["profiles"],),
                tuple(f"{option}={chosen[option]}" for option in sorted(options)),
            )
            if any(all(chosen[key] in rule[key] for key in rule) for rule in rules):
                self.matrix.excluded += 1
            elif configuration in self.matrix.lines:
                self.matrix.repeated += 1
            else:
                self.matrix.lines[configuration] = node.start_mark.line + 1

    def document(self, node: Node) -> Matrix:
        # Check the format first: a newer one may have keys that would be reported as unknown.
        for key, value in node.value if isinstance(node, MappingNode) else ():
            if self.text(key).casefold() == "format" and Version(self.text(value)) != FORMAT:
                raise Mistake(value.start_mark, f"this mxstack reads only `format: {FORMAT}`.")
        found = self.fields(node, ("builds",), "format", "runners")
        runners = self.mapping(found.get("runners"), self.profile)
        self.matrix.runners = {profile: self.text(label) for profile, label in runners.items()}
        for entry in self.several(found["builds"]):
            self.build(entry)
        return self.matrix


def read(file: Path, catalogue: Catalogue, profiles: Collection[str]) -> Matrix:
    data = inputs.read(file, MAX_BYTES)
    try:
        node = yaml.compose(data, Loader)
        if node is None:
            raise Failure(f"{file}:1: the file is empty. It needs the key 'builds'.")
        return Reader(file, catalogue, profiles).document(node)
    except Mistake as mistake:
        raise Failure(f"{file}:{mistake}") from None
    except yaml.MarkedYAMLError as error:
        # Text pasted from a web page often has no-break spaces, and the parser fails only some
        # lines later.
        if (at := data.find("\N{NO-BREAK SPACE}".encode())) >= 0:
            line = data.count(b"\n", 0, at) + 1
            raise Failure(f"{file}:{line}: replace the no-break space with a plain one.") from None
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Failure(f"{file}:{line}: not valid YAML: {error.problem}.") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise Failure(f"{file}:{line}: {error.reason}. Save it as plain text in UTF-8.") from None
