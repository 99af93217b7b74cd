"""What `verify` has found, in words for the report."""

from dataclasses import dataclass, field

from ..model.days import Day


@dataclass
class Findings:
    # Each has its day, or None if it concerns a whole view.
    differences: list[tuple[Day | None, str]] = field(default_factory=list)
    proven: list[str] = field(default_factory=list)
    not_proven: list[str] = field(default_factory=list)

    def differ(self, day: Day | None, text: str) -> None:
        if (day, text) not in self.differences:
            self.differences.append((day, text))

    @property
    def wrong_days(self) -> set[Day]:
        return {day for day, _ in self.differences if day is not None}
