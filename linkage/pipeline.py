"""`fit`, and the two calls that fit a model and apply it at once: `link` and `dedupe`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Unpack

from electre import Model
from linkage.api import LinkageModel, Run, apply, finish
from linkage.blocking import Blocked, MoreLabels
from linkage.classify.assign import Scores
from linkage.errors import InputError
from linkage.job import Job
from linkage.options import FitOptions, named_keywords
from linkage.read import Source, held
from linkage.train.methods import fit_sorter


class Options(FitOptions, total=False):
    model: Annotated[
        LinkageModel | Model | str | Path | None,
        "A model to use without fitting, an electre.Model written by hand, or the path of either.",
    ]


@named_keywords
def fit(a: Source, *more: Source, **options: Unpack[FitOptions]) -> LinkageModel:
    """Fit a model that links these inputs, and others like them. No labels are needed.

    Parameters
    ----------
    a, *more
        Paths or frames. One alone gives a model for deduplication.
    {options}
    """
    model, blocked, _ = _fit([a, *more], options)
    if empty := [file["name"] for file in blocked.pairs.roster.files if not file["records"]]:
        raise InputError(f"Input {empty[0]} has no records, so there is nothing to fit a model on.")
    return model


@named_keywords
def link(a: Source, b: Source, *more: Source, **options: Unpack[Options]) -> Run:
    """Link two or more inputs: `fit`, and then the model's `link`.

    Parameters
    ----------
    a, b, *more
        Paths or frames. Frames are never changed.
    {options}
    """
    return run_job([a, b, *more], options)


@named_keywords
def dedupe(records: Source, **options: Unpack[Options]) -> Run:
    """Find the records of one input that are the same entity: `fit`, and the model's `dedupe`.

    Parameters
    ----------
    records
        A path or frame. A frame is never changed.
    {options}
    """
    return run_job([records], options)


def run_job(inputs: Sequence[Any], options: Options, more_labels: MoreLabels | None = None) -> Run:
    if (model := options.get("model")) is None:
        return finish(*_fit(inputs, options, more_labels))
    if options.get("classifier") is not None:
        raise InputError("A model is already fitted. Give `model` or `classifier`, not both.")
    if isinstance(model, str | Path):
        model = _written_by_hand(Path(model).expanduser()) or model
    if isinstance(model, Model):
        return run_job(inputs, options | {"model": None, "classifier": model}, more_labels)
    return apply(as_model(model), inputs, options, more_labels)


def run_on_excerpt(inputs: Sequence[Any], job: Job, unread: int, labels: Any = None) -> Run:
    """Fit and link as if the largest input also had `unread` records that no pass would pair."""
    return finish(*_fit(inputs, {"job": job, "labels": labels}, unread=unread))


def as_model(model: LinkageModel | str | Path) -> LinkageModel:
    if isinstance(model, str | Path):
        return LinkageModel.load(model)
    if not isinstance(model, LinkageModel):
        raise InputError(f"`model` must be a LinkageModel or a path, not {type(model).__name__}.")
    return model


def _written_by_hand(path: Path) -> Model | None:
    """What `electre.Model.save` wrote. Any other file is left to `LinkageModel.load` to judge."""
    with suppress(OSError, ValueError):
        return Model.load(path)
    return None


def _fit(
    inputs: Sequence[Any],
    options: FitOptions,
    more_labels: MoreLabels | None = None,
    unread: int = 0,
) -> tuple[LinkageModel, Blocked, Scores]:
    # Fitting may read its inputs more than once.
    options = options | {"labels": held(options.get("labels"))}
    sorter, blocked, scores = fit_sorter([*map(held, inputs)], options, more_labels, unread)
    # A MultiIndex names these records, so unlike an algorithm it cannot serve for others.
    objects = {
        name: given
        for name in ("index", "compare")
        if (given := options.get(name)) is not None and not hasattr(given, "levels")
    }
    return LinkageModel(blocked.found.job, sorter, blocked.planned, objects), blocked, scores
