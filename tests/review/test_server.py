import errno
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from urllib.error import HTTPError

import pytest

from linkage.errors import InputError
from linkage.store.output import sole_use
from linkage.store.verdict_log import LOG, read_log


def ids(state):
    return tuple(side["id"] for side in state["view"]["sides"])


def logged(folder):
    return [(row["id_a"], row["id_b"]) for row in read_log(folder).to_pylist()]


def test_nothing_is_served_without_the_token_or_beyond_the_page(serve, web):
    server = serve()
    assert server.server_address[0] == "127.0.0.1"
    bare, wrong = server.url.replace(f"{server.token}/", ""), server.url[:-2] + "~/"
    for url, body in [
        (bare, None),
        (wrong, None),
        (wrong + "desk", b"{}"),
        (server.url + "server.py", None),
    ]:
        with pytest.raises(HTTPError, match="403"):
            web.open(url, body)


@pytest.mark.parametrize("fault", [{"action": "maybe"}, {"reviewer": " "}, {"pair": "first"}])
def test_a_malformed_request_is_refused(folder, serve, web, fault):
    with pytest.raises(HTTPError, match="400"):
        web.ask(serve().url, **{"action": "match"} | fault)
    assert not (folder / LOG).exists()


def test_a_verdict_sent_twice_counts_once(folder, serve, web):
    url = serve().url
    pair = web.ask(url, "show")["pair"]
    web.ask(url, "match", pair=pair)
    assert "not recorded" in web.ask(url, "match", pair=pair)["notice"]
    assert len(logged(folder)) == 1


def test_a_verdict_that_cannot_be_saved_is_not_acknowledged(serve, web, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    url = serve().url
    pair = web.ask(url, "show")["pair"]
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(HTTPError, match="507"):
        web.ask(url, "match", pair=pair)
    assert web.ask(url, "show")["pair"] == pair


@pytest.mark.parametrize("queue", ["all", "possible"])
def test_a_sampled_pair_is_blind_in_any_queue(serve, web, draw, run, queue):
    draw(*run.links[run.links["class"] == "possible"][["id_a", "id_b"]].values)
    url = serve(queue).url
    state = web.ask(url, "show")
    sent = json.dumps([state, web.ask(url, "reasons", pair=state["pair"])])
    assert not any(word in sent for word in ("possible", "match", "probability", "credibility"))
    assert [side["rivals"] for side in state["view"]["sides"]] == [[], []]


def test_killing_the_server_loses_no_acknowledged_verdict(folder, run, draw, command, web):
    draw(*run.links[["id_a", "id_b"]].values)
    process, url = command()
    acknowledged, under_way = [], threading.Event()

    def clerk(name):
        with suppress(OSError, HTTPException):
            state = web.ask(url, "show", name, name)
            while state["view"]:
                pair, state = ids(state), web.ask(url, "nonmatch", name, name, state["pair"])
                acknowledged.append(pair)
                if len(acknowledged) >= 40:
                    under_way.set()

    with pytest.raises(InputError, match="being reviewed"), sole_use(folder):
        pass
    with ThreadPoolExecutor() as pool:
        clerks = pool.map(clerk, ["Ada", "Bo"])
        under_way.wait(60)
        process.kill()
        list(clerks)
    process.wait()
    saved = logged(folder)
    assert 40 <= len(acknowledged) <= len(saved) == len(set(saved)) < len(run.links)
    assert set(acknowledged) <= set(saved)

    process, url = command()
    state = web.ask(url, "show")
    assert ids(state) not in saved and state["left"] == len(run.links) - len(saved)
    process.terminate()
    assert f"{len(saved)} nonmatch" in process.communicate()[0]
    assert not list(folder.parent.glob(".*.lock"))
    links = (folder / "links.csv").read_text()
    assert not any(f"{a},{b}," in links for a, b in saved)
