"""The page at ``/``, in a real browser, on a server that has a token."""

import os

import pytest
from servers import Server

import regretless as rl

TOKEN = "a-token-for-this-test"
HOSTILE = '<img src=x onerror="document.title=1">&amp;</a><script>document.title=1</script>'
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.mark.skipif(
    not os.environ.get("CHROMIUM"), reason="no browser: set CHROMIUM, as .ci/run does"
)
def test_the_page_shows_each_tuner_and_keeps_names_as_text(tmp_path):
    from playwright.sync_api import sync_playwright

    store, token_file = tmp_path / "s.db", tmp_path / "token"
    token_file.write_text(TOKEN + "\n")
    pricer = rl.Pricer(rl.Interval(1, 9), stock=500, seed=0, store=store, name=HOSTILE)
    asked = pricer.ask_many(100)
    pricer.tell_many([each.id for each in asked], [each.x < 5 for each in asked])
    arms = rl.Tuner(rl.Finite(2), choices=[HOSTILE, "b"], store=store, name="..")
    arms.tell_many([each.id for each in arms.ask_many(4)], [0, 1, 2, 3])
    for k in range(49):
        rl.Tuner(rl.Interval(0, 1), store=store, name=f"more {k:02}")

    with Server(store, "--token-file", token_file) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ["CHROMIUM"], args=QUIET)
        assert server.request("GET", "/").status == 401
        page = browser.new_page(http_credentials={"username": "", "password": TOKEN})
        requests, errors = [], []
        page.on("request", lambda request: requests.append((request.method, request.url)))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(server.url)
        status = pricer.status()
        row = page.get_by_role("row").filter(has=page.get_by_role("link", name=HOSTILE))
        _, _, best, told, _, spent, left = row.get_by_role("cell").all_inner_texts()
        assert float(best) == pytest.approx(status.recommendation, abs=1e-3)
        assert (told, float(spent), float(left)) == ("100", status.spent, status.left)

        for name in (HOSTILE, ".."):
            assert page.locator("img, script, form, input, button").count() == 0
            page.get_by_role("link", name=name, exact=True).click()
            assert page.title() == page.inner_text("h1") == name
            assert page.locator("img, script, form, input, button").count() == 0
            assert page.locator("figure svg").first.bounding_box()["height"] > 100
            words = page.inner_text("main")
            assert "What has been learnt" in words
            assert name != HOSTILE or ("Units sold" in words and status.notices[0] in words)
            page.go_back()
        page.get_by_role("link", name="The next tuners").click()
        assert page.get_by_role("link").all_inner_texts() == ["more 48"]
        browser.close()
    assert errors == []
    assert all(method == "GET" and url.startswith(server.url) for method, url in requests)
