"""The attributes of an array. They are not compared, but they are named, and so are its units."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nbdiff.core.escaping import printable, shortened
from nbdiff.core.skipped import Skipped
from nbdiff.sources.cf import plain

# The reason of a skipped item whose name is an array's units. It is shown only if they differ.
UNITS = "value of the units attribute"
# Attributes in which the libraries keep the file's own structure.
_BOOKKEEPING = {
    *("CLASS", "NAME", "DIMENSION_LIST", "DIMENSION_LABELS", "REFERENCE_LIST", "coordinates"),
    *("_Netcdf4Coordinates", "_Netcdf4Dimid", "_NCProperties", "_nc3_strict"),
    *("_ARRAY_DIMENSIONS", "_Encoding"),
}


def unused_attributes(
    owner: str, names: Iterable[str], used: Iterable[str] = (), source: str = ""
) -> Iterator[Skipped]:
    """Report as skipped the attributes that are neither ``used`` nor a library's bookkeeping."""
    known = {*_BOOKKEEPING, *used}
    return (Skipped(f"{owner}@{name}", "attribute", source) for name in names if name not in known)


def of_array(
    attributes: Mapping[str, Any], used: Iterable[str], source: str
) -> tuple[Skipped, ...]:
    """Return what an operand keeps of its unused attributes: their names, and its units."""
    found = tuple(unused_attributes("", attributes, used, source))
    if any(item.name == "@units" for item in found):
        return *found, Skipped(str(plain(attributes["units"])).strip(), UNITS, source)
    return found


def is_own(item: Skipped) -> bool:
    """Whether this is one of the attributes that ``of_array`` names."""
    return item.reason == "attribute" and item.name.startswith("@")


def differing_units(skipped: Iterable[Skipped]) -> str:
    """From what a pair's two sides left out, return their units if they differ: "cm, m"."""
    units = dict.fromkeys(item.name for item in skipped if item.reason == UNITS)
    return ", ".join(shortened(printable(x), 60) or '""' for x in units) if len(units) > 1 else ""
