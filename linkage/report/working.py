"""The arithmetic of one pair against one profile, to be checked by hand.

Each printed number is worked out from those printed before it, so the sums are exact. There are as
many decimals as it takes to come to the sorter's own credibility and verdict.
"""

from dataclasses import dataclass, field

import numpy as np

from electre.outranking import TOLERANCE
from linkage.arrays import Floats
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CLASSES

PROFILES = CLASSES[1:]
FEWEST_DECIMALS, MOST_DECIMALS = 4, 12


@dataclass
class Working:
    """With `reverse`, it asks if the profile outranks the pair, as the optimistic rule does."""

    sorter: Sorter
    values: Floats
    profile: int
    reverse: bool = False
    decimals: int = FEWEST_DECIMALS
    columns: dict[str, Floats] = field(default_factory=dict)  # A row for each field's criterion.
    steps: list[str] = field(default_factory=list)
    credibility: float = 0

    @classmethod
    def of(cls, sorter: Sorter, values: Floats, decimals: int = FEWEST_DECIMALS) -> list["Working"]:
        """All that the rule needs, the match profile first."""
        ways = [(1, False), (0, False)] + [(1, True), (0, True)] * (sorter.rule == "optimistic")
        while True:
            workings = [cls(sorter, values, *way, decimals) for way in ways]
            if decimals == MOST_DECIMALS or all(working.is_faithful for working in workings):
                return workings
            decimals += 1

    def __post_init__(self) -> None:
        model, count = self.sorter.electre, self.sorter.field_count
        # Values and thresholds need fewer decimals than what is summed.
        coarse = (
            self.values,
            *(p[self.profile] for p in (model.profiles, model.q, model.p, model.v)),
        )
        value, profile, q, p, v = (np.round(x.astype(float), self.decimals - 2) for x in coarse)
        shortfall = ((profile - value) * model.signs * (-1 if self.reverse else 1)).round(12)
        unknown = np.nan if model.missing is None else abs(self.reverse - model.missing)
        concordance = np.where(np.isnan(value), unknown, 1 - _ramp(shortfall, q, p))
        concordance, weight = (
            concordance.round(self.decimals),
            self.sorter.shares.round(self.decimals),
        )
        share = (concordance[:count] * weight).round(self.decimals)
        named = {"value": value, "profile": profile, "q": q, "p": p, "v": v}
        self.columns = {name: column[:count] for name, column in named.items()}
        self.columns |= {"concordance": concordance[:count], "weight": weight, "share": share}

        self.credibility = float(np.nansum(share))
        self.steps = [f"The shares add up to {self._shown(self.credibility)}."]
        if (dropped := np.isnan(share)).any():
            known = weight[~dropped].sum()
            self._then(
                f"Unknown values drop out: {self._shown(self.credibility)} / {self._shown(known)}",
                self.credibility / known if known else 0,
            )
        if self.sorter.weighs_context:
            self._add_context(*(float(x[-1]) for x in (value, profile, p, concordance)))
        self._add_discordance(np.nan_to_num(_ramp(shortfall, p, v))[:count] * ~np.isnan(v[:count]))
        if not self.reverse and self.sorter.rule == "pessimistic" and self._is_vetoed:
            self.steps.append("A veto makes that 0.")
            self.credibility = 0

    @property
    def title(self) -> str:
        name = f"the {PROFILES[self.profile]} profile"
        return f"{name.capitalize()} against the pair" if self.reverse else f"Against {name}"

    @property
    def outranks(self) -> bool:
        level = self.sorter.electre.cutting_level
        return float(self._total(self.credibility)) >= float(self._total(level))

    @property
    def conclusion(self) -> str:
        level, name = self.sorter.electre.cutting_level, f"the {PROFILES[self.profile]} profile"
        subject, other = (name, "the pair") if self.reverse else ("it", name)
        sign, verb = ("reaches", "outranks") if self.outranks else ("is under", "does not outrank")
        return (
            f"Credibility {self._total(self.credibility)} {sign} lambda {self._total(level)}, "
            f"so {subject} {verb} {other}."
        )

    @property
    def is_faithful(self) -> bool:
        sorter = self.sorter
        model = sorter.electre if sorter.rule == "pessimistic" else sorter.unvetoed
        index = model.reverse_credibility if self.reverse else model.credibility
        true = index(self.values[None])[0, self.profile]
        return bool(abs(self.credibility - true) < 1e-4 and self.outranks == model.outranks(true))

    @property
    def _is_vetoed(self) -> bool:
        model, values = self.sorter.electre, self.values[None]
        vetoed = model.discordance(values)[0, self.profile, self.sorter.field_count :].any()
        return bool(vetoed and model.concordance(values)[0, self.profile] < 1 - TOLERANCE)

    def _add_context(self, value: float, profile: float, p: float, concordance: float) -> None:
        value_, profile_, p_ = (f"{x:.{self.decimals - 2}f}" for x in (value, profile, p))
        self.steps.append(
            f"Context is {value_}, against a profile of {profile_} with q 0 and p {p_}, so its "
            f"concordance is {self._shown(concordance)}."
        )
        part = round(float(self.sorter.electre.weights[-1]), self.decimals)
        terms = (1 - part, self.credibility), (part, concordance)
        sums = " + ".join(" * ".join(map(self._shown, term)) for term in terms)
        self._then(f"Fields and context together: {sums}", sum(a * b for a, b in terms))

    def _add_discordance(self, discordance: Floats) -> None:
        """Credibility = C * the product of (1 - d) / (1 - C) over the criteria with d > C."""
        concordance = self.credibility
        for at in np.flatnonzero(discordance.round(self.decimals) > concordance):
            against = round(float(discordance[at]), self.decimals)
            numbers = map(self._shown, (against, self.credibility, against, concordance))
            formula = "{}: {} * (1 - {}) / (1 - {})".format(*numbers)
            self._then(
                f"{self.sorter.electre.names[at]} has discordance {formula}",
                self.credibility * (1 - against) / (1 - concordance),
            )

    def _then(self, formula: str, result: float) -> None:
        self.credibility = round(result, self.decimals)
        self.steps.append(f"{formula} = {self._shown(self.credibility)}.")

    def _shown(self, number: float) -> str:
        return f"{number:.{self.decimals}f}"

    def _total(self, number: float) -> str:
        """To the decimals at which the model takes two credibilities for equal, at most."""
        return f"{number:.{min(self.decimals, 9)}f}"


def _ramp(shortfall: Floats, start: Floats, end: Floats) -> Floats:
    """0 up to `start`, 1 from `end`, and linear between."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(shortfall <= start, 0, np.clip((shortfall - start) / (end - start), 0, 1))
