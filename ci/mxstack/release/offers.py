"""A package's versions and option values, and which of them are available for a profile."""

import textwrap
from dataclasses import dataclass, replace

from mxstack.conan import ConanFailed
from mxstack.errors import Refused
from mxstack.helpers import index
from mxstack.release.configuration import Configuration
from mxstack.release.stages.resolve import EVERYTHING, Resolver

WIDTH = 100


@dataclass(frozen=True)
class Choice:
    value: str
    default: bool
    # Why it is unavailable; empty if it is available.
    refused: str

    def __str__(self) -> str:
        return f"({self.value})" if self.refused else self.value + "*" * self.default


@dataclass(frozen=True)
class Offer:
    name: str
    description: str
    versions: list[Choice]
    options: dict[str, list[Choice]]
    # The known bugs of the prebuilt binaries, by version.
    known_faults: dict[str, list[str]]


def refusal(resolver: Resolver, wanted: Configuration) -> str:
    try:
        return " ".join(resolver.best(wanted, EVERYTHING).graph.refusals(building=False)[:1])
    except Refused as refused:
        return refused.reasons[0]
    except ConanFailed as error:
        return " ".join(str(error).split())


def of(resolver: Resolver, wanted: Configuration) -> Offer:
    top, name = resolver.best(wanted, EVERYTHING).graph.top, wanted.name
    listed = [top.item.version] if wanted.reference != name else resolver.catalogue.versions[name]
    exactly = {version: replace(wanted, reference=f"{name}/{version}") for version in listed[::-1]}
    versions = [Choice(v, v == top.item.version, refusal(resolver, e)) for v, e in exactly.items()]
    # If every version is refused, test the option values against one version only.
    tried = wanted if not top.invalid else replace(wanted, reference=top.item.reference)

    def choice(option: str, value: str) -> Choice:
        asked = replace(tried, options=(*tried.options, f"{name}/*:{option}={value}"))
        default = top.options.get(option) == value
        if value == "ANY":
            return Choice(f"{top.options.get(option)}* or another", False, "")
        return Choice(
            value, default, "" if default and not top.invalid else refusal(resolver, asked)
        )

    options = {
        option: [choice(option, value) for value in values if value != "None"]
        for option, values in resolver.catalogue.options(wanted.reference).items()
        if option in top.options
    }
    faults = {version: known for version in exactly if (known := index.faults(name, version))}
    return Offer(name, top.json["description"] or "", versions, options, faults)


def render(offer: Offer, *, reasons: bool) -> str:
    rows = {"versions": offer.versions, **offer.options}
    column = 4 + max(map(len, rows))

    def wrapped(label: str, text: str) -> str:
        first, rest = f"  {label}".ljust(column), " " * column
        return textwrap.fill(
            text, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
        )

    lines = [f"{offer.name}: {offer.description}"]
    told = set()
    for label, choices in rows.items():
        lines.append(wrapped(label, ", ".join(map(str, choices))))
        for each in choices if reasons else ():
            reason = each.refused.partition(": ")[2] or each.refused
            if reason and reason not in told:
                told.add(reason)
                lines.append(wrapped("", f"{each}: {reason}"))
    for version, faults in offer.known_faults.items():
        lines += (wrapped("fault", f"{version}: {fault}") for fault in faults)
    return "\n".join(lines)
