"""The keywords of the public calls, each typed and described once."""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypedDict, TypeVar, cast, get_args

from linkage.errors import InputError, suggest
from linkage.job import Job, Method

Function = TypeVar("Function", bound=Callable[..., Any])
Names = Sequence[str]
Tables = Sequence[Mapping[str, Any]]  # As [[tables]] in a job file.


class Settings(TypedDict, total=False):
    """The job's settings. One that is None is left to the job, or else to its default."""

    id: Annotated[str | list[str] | None, "The column of record ids, or one for each input."]
    method: Annotated[Method | None, "Which method's classes count; 'electre' by default."]
    many: Annotated[bool | None, "Whether a record may have several partners in one input."]
    repeats: Annotated[Sequence[bool] | None, "The same for each input. By default the data tells."]
    precision: Annotated[float | None, "To reach once the possibles are reviewed; 0.999."]
    recall: Annotated[float | None, "To reach once the possibles are reviewed; 0.9975."]
    clerical_budget: Annotated[int | None, "In place of those targets, the pairs to review."]
    ignore: Annotated[Names | None, "Columns not to compare."]
    placeholders: Annotated[
        Names | Mapping[str, Names] | None,
        "Values that stand for a gap, in all columns or by column; inferred by default.",
    ]
    enterprises: Annotated[bool | None, "Take a firm's branches for one entity, not for several."]
    fields: Annotated[Mapping[str, Any] | None, "What to compare, by name, as in a job file."]
    infer_fields: Annotated[bool | None, "Also infer fields from the other columns."]
    anchors: Annotated[Names | None, "The fields that identify an entity; [] for none."]
    groups: Annotated[Sequence[Names] | None, "Fields that relatives share, or change together."]
    household: Annotated[Names | None, "The fields that make an address; [] for no households."]
    nests: Annotated[Sequence[Names] | None, "Pairs of fields, of which one lies in the other."]
    swaps: Annotated[Sequence[Names] | None, "Pairs of fields to compare crosswise too."]
    match_keys: Annotated[Sequence[Names] | None, "Exact keys that settle matches."]
    passes: Annotated[Tables | None, "Blocking passes over all records."]
    leftover_passes: Annotated[Tables | None, "Passes over the records with no sure partner."]
    pair_budget: Annotated[int | None, "About how many nonmatches a round of passes may make."]
    electre: Annotated[
        Mapping[str, Any] | None, "Your vetoes, weights, lambda and so on, as in a job's [electre]."
    ]
    files: Annotated[Tables | None, "How to read each input, such as its date order."]
    seed: Annotated[int | None, "For the samples that training draws; 0 by default."]


class ApplyOptions(Settings, total=False):
    one_to_one: Annotated[bool | None, "The same as `many=False`."]
    job: Annotated[
        Job | Mapping[str, Any] | str | Path | None,
        "A job, or the path of a job.toml. The other keywords override its settings.",
    ]
    labels: Annotated[Any, "Pairs of known class: a path or frame of id_a, id_b and perhaps class."]
    index: Annotated[Any, "A recordlinkage.Index or a MultiIndex, in place of our blocking."]
    compare: Annotated[Any, "A recordlinkage.Compare, in place of our comparators."]
    criteria: Annotated[
        Mapping[str, Any] | None, "More evidence by name, each as id_a, id_b, score from 0 to 1."
    ]
    scheduler: Annotated[Any, "A Dask scheduler's address, or a distributed.Client."]
    progress: Annotated[bool | None, "Show the stages on standard error."]


class FitOptions(ApplyOptions, total=False):
    classifier: Annotated[
        Any, "A scikit-learn classifier to decide instead, or an electre.ElectreTri."
    ]
    resume: Annotated[str | Path | None, "A folder in which a long run keeps its finished stages."]


def job_of(options: ApplyOptions, default: Job | None = None) -> Job:
    settings = {name: value for name, value in options.items() if name in Job.model_fields}
    if options.get("one_to_one"):
        if options.get("many"):
            raise InputError("A linkage is either one to one or many to many. Give only one.")
        settings["many"] = False
    job = options.get("job")
    if job is not None and default is not None and default.fields:
        given = job if isinstance(job, Job) else Job.load(job)
        # A model's weights hold only for its own fields, so a job without any is laid over its own.
        if not given.fields and "infer_fields" not in given.model_fields_set:
            job = Job.load(default, **given.model_dump(exclude_unset=True))
    return Job.load(default if job is None else job, **settings)


def named_keywords(function: Function) -> Function:
    """Spell out `**options: Unpack[...]` in the signature, and in the docstring at `{options}`."""
    signature = inspect.signature(function)
    *parameters, rest = signature.parameters.values()
    (options,) = get_args(rest.annotation)
    described = {name: get_args(hint) for name, hint in options.__annotations__.items()}
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
        for name, (hint, _) in described.items()
    ]
    known = [parameter.name for parameter in parameters]

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords.keys() - known:
            raise InputError(f"{function.__name__} has no setting {name}. {suggest(name, known)}")
        return function(*arguments, **keywords)

    lines = (f"{name}\n{textwrap.indent(text, '    ')}" for name, (_, text) in described.items())
    checked.__doc__ = inspect.cleandoc(function.__doc__ or "").replace(
        "{options}", "\n".join(lines)
    )
    vars(checked)["__signature__"] = signature.replace(parameters=parameters)
    return cast(Function, checked)
