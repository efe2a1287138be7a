"""model.json: a job and a sorter."""

import json
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from electre import Model
from linkage.classify.electre_tri import Sorter
from linkage.classify.two_stage import Calibration, TwoStageSorter
from linkage.classify.weights import MatchWeights
from linkage.compare.vectors import Vectors
from linkage.errors import InputError
from linkage.job import Job
from linkage.preferences import Preferences
from linkage.store.atomic import replacing

FORMAT = 2


def save_model(job: Job, sorter: Sorter, planned: bool, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(model_to_json(job, sorter, planned))


def load_model(path: str | Path) -> tuple[Job, Sorter, bool]:
    try:
        return model_from_json(Path(path).expanduser().read_bytes())
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a linkage model: {cause}") from None


def model_to_json(job: Job, sorter: Sorter, planned: bool) -> str:
    saved = {
        "format": FORMAT,
        "job": job.model_dump(mode="json", exclude_none=True),
        "planned_passes": planned,
        "match_weights": sorter.weights.to_dict(),
        "electre": sorter.electre.to_dict(),
        "slope": sorter.slope,
        "thresholds": sorter.thresholds,
        "fellegi_sunter_thresholds": sorter.baseline_thresholds,
        "rule": sorter.rule,
    }
    if isinstance(sorter, TwoStageSorter):
        saved["two_stage"] = asdict(sorter.calibration) | {"by_hand": sorter.by_hand}
    return json.dumps(saved, indent=1) + "\n"


def model_from_json(content: str | bytes) -> tuple[Job, Sorter, bool]:
    saved = json.loads(content, parse_float=_finite, parse_constant=_finite)
    if saved["format"] == 1:
        saved = _from_format_1(saved)
    elif saved["format"] != FORMAT:
        raise ValueError(f"its format is {saved['format']!r}, and we read up to {FORMAT}")
    weights = MatchWeights.from_dict(saved["match_weights"])
    model = Model.from_dict(saved["electre"])
    low, high = map(float, saved["thresholds"])
    least, most = map(float, saved["fellegi_sunter_thresholds"])
    sorter = Sorter(weights, model, float(saved["slope"]), (low, high), (least, most))
    sorter = replace(sorter, rule=Preferences(rule=saved.get("rule")).rule or sorter.rule)
    if fitted := saved.get("two_stage"):
        lower, upper = map(float, fitted["slopes"])
        calibration = Calibration((lower, upper), float(fitted["intercept"]), float(fitted["lift"]))
        sorter = TwoStageSorter(**vars(sorter), calibration=calibration, by_hand=fitted["by_hand"])
    if len(model.profiles) != 2 or not (
        fitted or sorter.field_count == len(weights.criterion_names)
    ):
        raise ValueError("it needs two profiles, with a value for each criterion")
    # Scoring one pair finds whatever else does not fit together.
    sorter.log_odds(Vectors.of(np.ones((1, len(weights.fields))), weights.fields))
    return Job.load(dict(saved["job"])), sorter, bool(saved["planned_passes"])


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had other keys, and held neither the job nor the sizes of the files."""
    vetoes = [one | {"threshold": one["least"]} for one in saved["teacher"]["traits"]]
    return saved | {
        "job": {},
        "planned_passes": False,
        "match_weights": saved["teacher"] | {"vetoes": vetoes, "sizes": [], "format_1": True},
        "electre": saved["model"],
        "thresholds": saved["cuts"],
        "fellegi_sunter_thresholds": saved["baseline_cuts"],
    }


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"it holds {text} where a number should be")
    return number
