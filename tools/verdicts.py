"""What a check found."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

MOST_FINDINGS = 20


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NOT_RUN = "not run"


class Verdict(NamedTuple):
    status: Status
    findings: tuple[str, ...] = ()  # the faults, why the check did not run, or a remark on a pass


def verdict_on(faults: Sequence[object]) -> Verdict:
    findings = tuple(map(str, faults[:MOST_FINDINGS]))
    if len(faults) > MOST_FINDINGS:
        findings += (f"and {len(faults) - MOST_FINDINGS:,} more",)
    return Verdict(Status.FAIL if faults else Status.PASS, findings)


def failures(verdicts: Mapping[str, Verdict]) -> list[str]:
    return [name for name, verdict in verdicts.items() if verdict.status == Status.FAIL]


def verdict_table(verdicts: Mapping[str, Verdict]) -> str:
    lines = []
    for name, (status, findings) in verdicts.items():
        lines += [f"{name:<14}{status}", *(f"    {finding}" for finding in findings)]
    return "\n".join(lines)
