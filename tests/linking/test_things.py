"""Works, firms and other things that a text names."""

import numpy as np
import pandas as pd
import pytest

import linkage
from tests.support import f1, numbered, pairs, people, truth


def words(random, count, length):
    """Texts of invented words, a few of which are far commoner than the rest."""
    vocabulary = people(3000).surname.str.lower().unique()
    chance = 1 / np.arange(3, len(vocabulary) + 3)
    drawn = random.choice(vocabulary, (count, length), p=chance / chance.sum())
    return [" ".join(text) for text in drawn]


def likely(links):
    return pairs(links[links.probability > 0.5].assign(**{"class": "match"}))


@pytest.mark.parametrize("one_file", [False, True])
def test_long_articles_with_a_few_words_changed_are_found(one_file):
    random = np.random.default_rng(0)
    articles, others = (np.array([t.split() for t in words(random, 100, 300)]) for _ in range(2))
    edited = np.where(random.random(articles.shape) < 0.05, others, articles)
    a, b = (
        numbered(pd.DataFrame({"text": [*map(" ".join, texts)]}), prefix)
        for texts, prefix in ((articles, "a"), (edited, "b"))
    )
    run = linkage.dedupe(pd.concat([a, b])) if one_file else linkage.link(a, b)
    assert likely(run.links) == truth(a, b)
    assert len(pairs(run.links)) >= 90
    assert "Only text identifies an entity" in " ".join(run.info["warnings"])
    assert not likely(linkage.dedupe(a).links)


def test_a_column_of_addresses_for_mail_is_enough():
    names = people(2000).drop_duplicates(["first_name", "surname"])
    a = numbered((names.first_name + "." + names.surname + "@example.org").to_frame("email"), "a")
    b = numbered(a[:200].drop(columns="id"), "b")
    assert f1(likely(linkage.dedupe(pd.concat([a, b])).links), truth(a, b)) > 0.95


@pytest.mark.parametrize("count", [30, 150, 600])
@pytest.mark.parametrize("ending", ["", "@example.org"])
def test_a_column_of_distinct_names_has_no_links(count, ending):
    names = people(3000).drop_duplicates("surname")[:count]
    values = names.first_name + ("." if ending else " ") + names.surname + ending
    assert linkage.dedupe(values.to_frame("contact")).counts()["entities"] == count


def test_the_variants_of_a_product_stay_apart():
    random, names = np.random.default_rng(0), people(3000).surname.unique()[:600]
    models = np.repeat([f"{a} {b} tablet" for a, b in zip(names[::2], names[1::2], strict=True)], 4)
    variants = ["16gb black", "32gb white", "64gb black", "64gb silver"] * 300
    products = pd.DataFrame({"title": models, "price": random.integers(9000, 99_000, 1200) / 100})
    assert not pairs(linkage.dedupe(products.assign(title=products.title + " " + variants)).links)


@pytest.fixture(scope="module")
def papers():
    """Each team has written five papers for one journal."""
    random, authors = np.random.default_rng(0), people(3000).sample(400, random_state=0)
    names = (authors.first_name + " " + authors.surname).to_numpy().reshape(-1, 2)
    teams = pd.DataFrame({"authors": [*map("; ".join, names)], "journal": words(random, 200, 3)})
    papers = teams.loc[teams.index.repeat(5)].reset_index(drop=True)
    return papers.assign(title=words(random, 1000, 7), year=random.integers(1990, 2020, 1000))


def test_the_papers_of_one_team_are_not_duplicates(papers):
    run = linkage.dedupe(numbered(papers, "a"))
    assert run.job.anchors == ["title", "authors"]
    assert not likely(run.links)


def test_a_paper_is_found_under_a_shorter_title(papers):
    again = papers[::4].assign(title=papers.title.str.rsplit(n=1).str[0])
    again.loc[::8, "title"] = papers.title
    a, b = numbered(papers, "a"), numbered(again, "b")
    assert f1(likely(linkage.dedupe(pd.concat([a, b])).links), truth(a, b)) > 0.97


def test_sister_firms_at_one_address_are_not_matches():
    random, places = np.random.default_rng(0), people(4000).drop_duplicates("surname")[:900]
    sites = places.loc[places.index.repeat(np.resize([1, 1, 3], len(places)))]
    trades = np.resize(["Catering", "Holdings", "Properties", "Motors", "Media"], len(sites))
    firms = pd.DataFrame(
        {
            "company_name": sites.surname + " and " + sites.first_name + " " + trades + " Limited",
            "address": sites.house_number.astype(str) + " " + sites.street,
            "postcode": sites.postcode,
            "phone": random.integers(10**9, 10**10, len(sites)).astype(str),
        }
    ).reset_index(drop=True)
    assert len(pairs(linkage.dedupe(numbered(firms, "a")).links)) <= 3


def test_the_job_can_say_what_identifies_an_entity(papers):
    run = linkage.dedupe(numbered(papers, "a"), anchors=["authors", "journal"])
    assert run.counts()["entities"] == 200


def test_deleting_an_anchor_from_a_written_job_drops_it(papers):
    job = linkage.dedupe(papers[:200]).job.model_dump()
    del job["fields"]["year"]
    run = linkage.dedupe(papers[:200], job=job | {"anchors": ["title", "year"], "groups": []})
    assert run.job.anchors == ["title", "authors"]
    assert "names year, which is not compared" in " ".join(run.info["warnings"])
