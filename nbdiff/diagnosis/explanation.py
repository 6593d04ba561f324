"""The entry point of the diagnosis: ``explain`` computes it on first use, and caches it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from nbdiff.core.errors import describe_error
from nbdiff.engine.scan import Scan

if TYPE_CHECKING:
    from nbdiff.diagnosis.advice import LoosenFor, Suggestion
    from nbdiff.diagnosis.findings import Detection, Diagnosis


class Detected(NamedTuple):
    """What the residuals of a pair showed. It holds no arrays, so a set can keep one per pair."""

    detections: list[Detection]
    remedy: Suggestion | LoosenFor


_DETECTED: WeakKeyDictionary[Scan, Detected] = WeakKeyDictionary()
_EXPLAINED: WeakKeyDictionary[Scan, tuple[Diagnosis, Suggestion]] = WeakKeyDictionary()


def explain(scan: Scan, *, is_fresh: bool = False) -> tuple[Diagnosis, Suggestion]:
    """Return a scan's diagnosis and suggestion.

    ``is_fresh`` says that the arrays were compared just now, so that no pass looks for changes.
    """
    # Imported here, so that a comparison that is only tested for truth does not pay for them.
    from nbdiff.diagnosis.advice import LoosenFor, tolerances
    from nbdiff.diagnosis.verdict import diagnosis_of

    if scan not in _EXPLAINED:
        if scan in _DETECTED and scan.watch.sees_a_change():  # no tolerance can be found now
            del _DETECTED[scan]
        detections, remedy = detect(scan, is_fresh=is_fresh)
        suggestion = tolerances(scan, remedy) if isinstance(remedy, LoosenFor) else remedy
        _EXPLAINED[scan] = diagnosis_of(scan, detections), suggestion
    return _EXPLAINED[scan]


def detect(scan: Scan, *, is_fresh: bool = False) -> Detected:
    """Do the part of ``explain`` that needs the residuals, which are too large to keep."""
    from nbdiff.diagnosis import verdict
    from nbdiff.diagnosis.advice import choose_remedy
    from nbdiff.diagnosis.residuals import Residuals

    if scan not in _DETECTED:
        if not is_fresh:
            scan.look_for_changes()
        has_changed = scan.watch.sees_a_change()
        residuals = Residuals(scan) if scan.judged and not has_changed else None
        found = [verdict.changed_arrays(scan)] if has_changed else verdict.detect(scan, residuals)
        remedy = choose_remedy(found[0] if found else None, scan.passed, residuals)
        _DETECTED[scan] = Detected(found, remedy)
    return _DETECTED[scan]


def recall(scan: Scan, detected: Detected) -> None:
    """Give a scan what was detected in an earlier scan of the same pair."""
    _DETECTED.setdefault(scan, detected)


def no_diagnosis(error: Exception) -> str:
    """Return the text that is shown in place of a diagnosis that raised an exception."""
    return f"no diagnosis: {describe_error(error)}"
