import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a lone copy of a report, offline. Any error or request fails the test."""
    problems = []
    page = browser.new_page(viewport={"width": 1280, "height": 1000}, offline=True)
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda sent: sent.url.endswith("alone.html") or problems.append(sent.url))

    def open_report(out):
        shutil.copy(out / "report.html", tmp_path / "alone.html")
        page.goto((tmp_path / "alone.html").as_uri())
        return page

    yield open_report
    page.close()
    assert not problems
