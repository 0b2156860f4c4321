"""What `doctor` and `check` report."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

SERIOUS, WARNING, NOTE = SEVERITIES = "serious", "warning", "note"


@dataclass(frozen=True)
class Finding:
    id: str
    """The kind of finding. It does not change between versions."""
    severity: str
    evidence: str
    cause: str
    remedy: str = ""
    """What to do that is not a setting."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What to try. `train` takes it as `set`."""
    side: str | None = None
    """Named where there is more than one that it could be about."""

    def to_dict(self) -> dict[str, Any]:
        """`set` holds what follows each `--set`."""
        told = {name: value for name, value in vars(self).items() if name != "settings"}
        return told | {"set": [f"{key}={_typed(value)}" for key, value in self.settings.items()]}


@dataclass(frozen=True)
class Diagnosis:
    findings: list[Finding]
    """The worst first."""
    examined: dict[str, Any]
    """What was looked at, and how much of it."""
    missing: list[str]
    """What could not be read or played, and so was not looked at."""

    def to_dict(self) -> dict[str, Any]:
        findings = [finding.to_dict() for finding in self.findings]
        return self.examined | {"findings": findings, "missing": self.missing}


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """The worst first, and each only once, though there may be more evidence for it."""
    kept: dict[tuple[str, str, str | None], Finding] = {}
    for finding in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        kept.setdefault((finding.id, finding.cause, finding.side), finding)
    return list(kept.values())


def figure(value: float) -> str:
    """A number in a sentence."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"


def rounded(value: float) -> float:
    """A number in a setting."""
    return float(f"{value:.2g}")


def _typed(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
