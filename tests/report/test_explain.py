"""An auditor can follow a pair from its fields to its class."""

import numpy as np
import pandas as pd
import pytest

import electre
import linkage
from linkage import InputError
from linkage.compare.vectors import Vectors
from tests.report.auditor import classes_from
from tests.support import command, copies, observed, read, two_files


@pytest.fixture(scope="module")
def run():
    a, b = copies(200)
    b.loc[1, ["first_name", "postcode"]] = "ZYXXY", ""
    return linkage.link(a, b, labels=pd.DataFrame({"id_a": ["a2"], "id_b": ["b2"]}))


def test_the_shares_add_up_to_the_credibility(run):
    explanation = run.explain("a0", "b0")
    credibility = explanation.decision["credibility_match"]
    assert explanation.table.share.sum() == pytest.approx(credibility, abs=1e-4)
    assert explanation.table.similarity.surname == 1


def test_the_words_give_the_veto_and_the_evidence(run):
    words = " ".join(str(run.explain("a1", "b1")).split())
    assert "does not outrank the match profile" in words
    assert "The veto on the given name bars a match: first_name is 0.00 alike" in words
    assert "They differ in first_name." in words
    assert "One or both lack postcode" in words
    assert "ZYXXY" not in words.upper()


def test_a_label_is_named_as_the_reason(run):
    assert "Decided by label." in str(run.explain("a2", "b2"))


def test_a_pair_that_was_no_candidate_says_so():
    run = linkage.link(*copies(30), passes=[{"keys": ["dob"]}])
    explanation = run.explain("a1", "b20")
    assert "never reached the sorter" in str(explanation)
    assert np.isnan(explanation.table.value).all()
    assert explanation.plot().axes


def test_the_command_prints_and_draws(finished, tmp_path):
    link = read(finished / "links.csv").iloc[0]
    words = command("explain", finished, link.id_a, link.id_b, "--plot", tmp_path / "pair.svg")
    assert words.startswith(f"{link.id_a} and {link.id_b}: {link['class']}")
    assert "surname" in (tmp_path / "pair.svg").read_text()


def test_an_unknown_id_or_folder_is_refused(finished, tmp_path):
    with pytest.raises(InputError, match="No record of b has the id 'nobody'"):
        command("explain", finished, read(finished / "links.csv").id_a[0], "nobody")
    with pytest.raises(InputError, match="not the folder of a finished linkage"):
        command("explain", tmp_path, "a1", "b1")


def test_among_three_files_an_id_may_need_its_source():
    run = linkage.link(*(observed(name, 60).assign(id=lambda f: f.index) for name in "abc"))
    link = run.links[run.links["class"] == "match"].iloc[0]
    with pytest.raises(InputError, match="source:"):
        run.explain(link.id_a, link.id_b)
    ids = f"{link.source_a}:{link.id_a}", f"{link.source_b}:{link.id_b}"
    assert run.explain(*ids).decision["class"] == "match"


BY_HAND = electre.Model(
    profiles=[[0.7, 0.7, 0.6], [0.9, 0.9, 0.85]],
    weights=[1, 1, 1],
    q=0.05,
    p=0.2,
    v=[np.nan, np.nan, 0.7],
    cutting_level=2 / 3,
    names=["first_name", "surname", "dob"],
)
VETOES = {"veto_match": {"sex": 1}, "veto_possible": {"dob": 0.2}}


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 400),
        ({"electre": VETOES | {"cutting_level": 0.75, "rule": "optimistic"}}, 100),
        ({"method": "two-stage", "electre": VETOES}, 300),
        ({"method": "two-stage", "electre": VETOES | {"rule": "optimistic"}}, 100),
        ({"model": BY_HAND}, 100),
    ],
)
def test_a_thousand_classes_follow_from_the_printed_words(options, count):
    run = linkage.link(*two_files(1500, noise=2), **options)
    links = run.list_links(nonmatches=True).to_frame()
    # The pairs nearest to lambda are those that rounding could misreport.
    level = run.model.electre.cutting_level
    gap = (links[["credibility_possible", "credibility_match"]] - level).abs().min(axis=1)
    links = pd.concat(
        [links.loc[gap.nsmallest(count // 2).index], links.sample(count // 2, random_state=0)]
    )
    for link in links.to_dict("records"):
        text = str(run.explain(link["id_a"], link["id_b"]))
        assert classes_from(text) == (link["electre_class"], link["class"]), text
    assert links["class"].nunique() == 3


def test_what_would_change_the_class_does_change_it():
    a, b = copies(200)
    b.loc[1, "first_name"] = "ZYXXY"
    run = linkage.link(a, b)
    assert "It would be a match if first_name agreed." in str(run.explain("a1", "b1"))
    assert run.model.link(*copies(200)).explain("a1", "b1").decision["class"] == "match"


def test_swaps_lifted_vetoes_and_rivals_are_named(tmp_path):
    a, b = (f.assign(email=[f"p{n * 7919}@mail.org" for n in f.index]) for f in copies(200))
    b.loc[1, ["first_name", "surname"]] = b.surname[1], b.first_name[1]
    b.loc[2, "first_name"] = "ZYXXY"
    b = pd.concat([b, b.loc[[3]].assign(id="double")])
    run = linkage.Run.load(linkage.link(a, b, many=False).save(tmp_path / "out"))
    swapped, lifted, rivalled = (
        " ".join(run.explain(f"a{n}", f"b{n}").sentences) for n in (1, 2, 3)
    )
    assert "swapped in one record" in swapped and "swapped" not in lifted
    assert "given name is lifted, as they have the same email" in lifted
    assert "competes with a3 of a with double of b (probability 0.50)" in rivalled
    assert "same given name" not in str(run.explain("a2", "b2"))


def test_records_of_one_entity_are_never_called_a_nonmatch():
    records = pd.concat([*copies(100), copies(100)[0].assign(id=lambda f: "c" + f.id)])
    chain = pd.DataFrame({"id_a": ["a1", "b1"], "id_b": ["b1", "a50"]})
    words = str(linkage.dedupe(records, labels=chain).explain("a1", "a50"))
    assert words.startswith("a1 and a50: one entity, through other records") and "b1" in words


def test_values_are_shown_only_when_asked(finished):
    link, a = read(finished / "links.csv").iloc[0], read(finished.parent / "a.csv").set_index("id")
    surname = a.surname[link.id_a]
    assert surname in command("explain", finished, link.id_a, link.id_b, "--values")
    assert surname not in command("explain", finished, link.id_a, link.id_b)


def test_the_plot_marks_the_veto_that_decided(run):
    def marks(explanation):
        return [text for text in explanation.plot().axes[0].texts if text.get_text() == "veto"]

    assert len(marks(run.explain("a1", "b1"))) == 1 and not marks(run.explain("a0", "b0"))


def test_the_profile_in_its_own_terms_is_true():
    model = linkage.fit(*two_files(1500, noise=2))
    terms = model.to_frame()["a match asks"].dropna()
    assert "address" in terms and model.to_frame()["share of the fields"].sum() == pytest.approx(1)
    least = terms.str.extract(r"^at least (\S+) alike")[0].dropna().astype(float)
    fields = model.sorter.weights.fields
    for name, similarity in least.items():
        vectors = Vectors.of(
            np.outer([similarity - 0.01, similarity], np.ones(len(fields))), fields
        )
        support = model.electre.partial_concordance(model.sorter.criteria(vectors, np.zeros(2)))
        below, at = support[:, 1, model.electre.names.index(name)]
        assert below < at == pytest.approx(1)
    assert len(least)
