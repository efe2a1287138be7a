import json
from types import SimpleNamespace

import pytest
import tomli_w

from linkage.job import Job
from linkage.pipeline import run_job
from tests.support import command, read, two_files, write


@pytest.fixture(params=["python", "command"])
def link(request, tmp_path):
    """Link frames in Python, or as CSV files through the command. One frame is deduplicated."""

    def in_python(*frames, labels=None, **job):
        run = run_job(frames, {"labels": labels, **job})
        links, entities = run.links.astype(str), run.entities.astype(str)
        return _result(links, entities, run.job, run.info)

    def by_command(*frames, labels=None, **job):
        out, options = tmp_path / "out", ["--no-report", "--job", tmp_path / "job.toml"]
        (tmp_path / "job.toml").write_text(tomli_w.dumps(job))
        if labels is not None:
            labels.to_csv(tmp_path / "labels.csv", index=False)
            options += ["--labels", tmp_path / "labels.csv"]
        verb = "link" if len(frames) > 1 else "dedupe"
        command(verb, *write(tmp_path, *frames), "--out", out, *options)
        links, entities = read(out / "links.csv"), read(out / "entities.csv")
        info = json.loads((out / "run.json").read_text())
        return _result(links, entities, Job.load(out / "job.toml"), info)

    return in_python if request.param == "python" else by_command


def _result(links, entities, job, info):
    notes = "\n".join(info["warnings"])
    return SimpleNamespace(links=links, entities=entities, job=job, info=info, notes=notes)


@pytest.fixture
def files(tmp_path):
    return write(tmp_path, *two_files())
