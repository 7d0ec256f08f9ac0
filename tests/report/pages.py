from tests.servers import urbanloom


def run(study, folder):
    done = urbanloom("run", study, "--out", folder / "out", home=folder / "home", timeout_s=850)
    assert done.returncode == 0, done.stderr
    return folder / "out"


def drawn(page, selector):
    return page.evaluate("selector => document.querySelector(selector).data", selector)
