import shutil

import pytest

from linkage.store.verdict_log import read_log

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def sign_in(browser):
    context, faults = browser.new_context(), []

    def open_page(url, name):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto(url)
        page.get_by_label("Your name").press_sequentially(name + "\n")
        page.locator("#pair td").first.wait_for()
        return page

    yield open_page
    context.close()
    assert faults == []


def test_two_clerks_work_by_keyboard(folder, serve, sign_in):
    url = serve().url
    page, other = sign_in(url, "Munzu"), sign_in(url, "Bo")  # The first name is all keys.
    heading = page.locator("#pair thead")
    first = heading.text_content()
    expect(other.locator("#pair thead")).not_to_have_text(first)

    page.keyboard.press("r")
    expect(page.locator("#reasons")).to_contain_text("Fellegi-Sunter")
    page.keyboard.press("Control+m")
    for _ in range(3):  # Held down, it counts once.
        page.keyboard.down("m")
        expect(page.locator("#progress")).to_contain_text("1 done")
    expect(heading).not_to_have_text(first)
    expect(page.locator("#reasons")).to_be_hidden()
    page.keyboard.press("z")
    expect(heading).to_have_text(first)
    page.keyboard.press("U")
    expect(page.locator("#progress")).to_contain_text("1 done")
    other.get_by_role("button", name="Nonmatch").click()
    expect(other.locator("#progress")).to_contain_text("1 done")

    log = read_log(folder).to_pydict()
    assert log["verdict"] == ["match", "undo", "unsure", "nonmatch"]
    assert log["reviewer"] == ["Munzu"] * 3 + ["Bo"]


def test_a_blind_pair_shows_text_as_text_and_stays_if_the_server_goes(draw, serve, sign_in):
    draw(("=1+1", "twin"))
    server = serve()
    page = sign_in(server.url, "Ada")
    expect(page.locator("#pair mark").first).to_have_text("=cmd()<img src=x>")
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("#context")).to_contain_text("Mara")
    expect(page.get_by_role("button", name="Reasons")).to_be_disabled()

    server.shutdown()
    server.server_close()
    page.keyboard.press("m")
    expect(page.locator("#notice")).to_contain_text("No answer")
    expect(page.locator("#pair thead")).to_contain_text("=1+1")
