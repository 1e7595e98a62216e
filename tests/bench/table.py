"""Figures beside their targets, as Markdown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    subject: str
    measured: str
    figure: str
    target: str = ""
    # None for a figure that has no target.
    is_met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "**missed**", None: ""}[self.is_met]
        return f"| {self.subject} | {self.measured} | {self.figure} | {self.target} | {verdict} |"


HEADER = "| | Measured | Figure | Target | |\n|---|---|---|---|---|"


def at_least(subject: str, measured: str, ratio: float, target: float) -> Row:
    return Row(subject, measured, f"{ratio:.2f}×", f"at least {target:g}×", ratio >= target)


def at_most(subject: str, measured: str, ratio: float, target: float) -> Row:
    return Row(subject, measured, f"{ratio:.2f}×", f"at most {target:g}×", ratio <= target)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f} ms"


def mb(size: float) -> str:
    return f"{size / 1e6:.1f} MB"
