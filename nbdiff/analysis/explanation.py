"""The diagnosis of a scan and its remedy, worked out when first asked for."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from nbdiff.analysis.advice import Suggestion, suggest
from nbdiff.analysis.diagnosis import diagnose
from nbdiff.analysis.findings import Diagnosis
from nbdiff.analysis.study import Study
from nbdiff.core.scan import Scan

_EXPLAINED: WeakKeyDictionary[Scan, tuple[Diagnosis, Suggestion]] = WeakKeyDictionary()


def explain(scan: Scan) -> tuple[Diagnosis, Suggestion]:
    """Both at once, so that the study, which is large, need not be kept."""
    if scan not in _EXPLAINED:
        study = Study(scan) if scan.judged else None
        diagnosis = diagnose(scan, study)
        _EXPLAINED[scan] = diagnosis, suggest(diagnosis, study)
    return _EXPLAINED[scan]
