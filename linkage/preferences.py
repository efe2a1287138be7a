"""The analyst's preferences: the job's `[electre]` table."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Rule = Literal["pessimistic", "optimistic"]
Similarity = Annotated[float, Field(gt=0, le=1)]

BOUNDED = "cutting_level", "weights", "profiles", "q", "p"


class Preferences(BaseModel):
    """Whatever is left as None is fitted. Limits are written as `electre.fit`'s `bounds` are."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    rule: Rule | None = None
    refine: bool | None = None
    cutting_level: float | dict[str, float] | None = None
    weights: dict[str, Any] | None = None
    profiles: dict[str, Any] | None = None
    q: dict[str, Any] | None = None
    p: dict[str, Any] | None = None
    veto_match: dict[str, Similarity] | None = None  # A known similarity below this bars a match.
    veto_possible: dict[str, Similarity] | None = None  # Below this, the pair is a nonmatch.

    @property
    def bounds(self) -> dict[str, Any]:
        return self.model_dump(include={*BOUNDED}, exclude_none=True)

    @property
    def levels(self) -> tuple[float, float]:
        """The lowest and the highest cutting level that they allow."""
        level = {} if self.cutting_level is None else self.cutting_level
        return (
            (level.get("min", 0), level.get("max", 1))
            if isinstance(level, dict)
            else (level, level)
        )

    @property
    def for_fitting(self) -> Self:
        """Without the rule and the vetoes, which can be given to a model that is already fitted."""
        return self.model_copy(update=dict.fromkeys(("rule", "veto_match", "veto_possible")))

    def without(self, fields: set[str]) -> Self:
        """Less what they say of these fields."""
        by_name = {setting: given for setting, given in self if isinstance(given, dict)}
        kept = {
            setting: {name: limit for name, limit in given.items() if name not in fields} or None
            for setting, given in by_name.items()
            if setting != "cutting_level"
        }
        return self.model_copy(update=kept)

    def each_left_out(self) -> Iterator[tuple[str, Self]]:
        """Each preference's name, as in `weights.surname`, with all the others."""
        for setting, given in self.model_dump(exclude_none=True).items():
            if setting == "cutting_level" or not isinstance(given, dict):
                yield setting, self.model_copy(update={setting: None})
                continue
            for name in given:
                rest = {other: limit for other, limit in given.items() if other != name}
                yield f"{setting}.{name}", self.model_copy(update={setting: rest or None})
