"""Chromium, and the console as a user works it."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
AXE = Path(__file__).parents[2] / ".tools/console/node_modules/axe-core/axe.min.js"
DESKTOP = {"width": 1280, "height": 720}
PHONE = {"width": 360, "height": 740}

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


class Console:
    """Anything that it does not define is the Playwright page's."""

    def __init__(self, page):
        self.page, self.url = page, None
        self.requests, self.faults = [], []

    @contextmanager
    def watching(self):
        listeners = {
            "request": lambda request: self.requests.append(request),
            "pageerror": lambda error: self.faults.append(str(error)),
            "console": lambda message: "Content Security" in message.text and self.faults.append(message.text),
        }
        for event, listener in listeners.items():
            self.page.on(event, listener)
        yield
        for event, listener in listeners.items():
            self.page.remove_listener(event, listener)

    def leave(self):
        if self.page.url != "about:blank":
            self.page.evaluate("sessionStorage.clear()")
            self.page.goto("about:blank")

    def __getattr__(self, name):
        return getattr(self.page, name)

    def sign_in(self, key, at=""):
        self.page.goto(f"{self.url}/console{at}")
        self.field("API key").fill(key)
        self.button("Sign in").click()
        expect(self.page.locator("main[aria-busy=false]")).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def row(self, text):
        return self.page.locator("tbody tr", has_text=text)

    def go(self, name):
        self.link(name).click()
        expect(self.page.get_by_role("heading", name=name, level=1)).to_be_visible()

    def confirm(self, action):
        self.page.get_by_role("dialog").get_by_role("button", name=action, exact=True).click()

    def press(self, label):
        self.button(label).focus()
        self.page.keyboard.press("Enter")

    def come_back(self):
        """As when the user returns to the window, which makes the page look again."""
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def overflow(self):
        scrollers = self.page.locator("html, dialog[open], .viewer-body")
        return scrollers.evaluate_all("all => Math.max(...all.map(one => one.scrollWidth - one.clientWidth))")

    def audit(self):
        """What is on screen fits its width, and axe-core has no finding about it that is serious or worse."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        found = self.page.evaluate(
            "axe.run({resultTypes: ['violations'], preload: false}).then((all) => all.violations)"
        )
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert not serious, [(node["html"], node["failureSummary"]) for one in serious for node in one["nodes"]]
        assert self.overflow() == 0, "it scrolls sideways"

    def add(self, files, button="Choose files"):
        with self.page.expect_file_chooser() as chooser:
            self.button(button).click()
        sent = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
        chooser.value.set_files(sent)

    def ask(self, question, mode="Standard"):
        self.field("Question").fill(question)
        self.page.get_by_role("radio", name=mode).check()
        self.button("Ask").click()
        expect(self.run.get_by_role("heading", level=2)).to_have_text(question)

    def downloaded(self, button):
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value.path().read_bytes()

    def highlight(self):
        """The text that is shown before the highlight, and the highlighted text."""
        mark = self.page.locator("mark")
        expect(mark).to_be_in_viewport()
        return tuple(mark.evaluate("mark => [mark.previousSibling?.textContent, mark.textContent]"))

    @property
    def run(self):
        return self.page.get_by_role("article", name="Research")

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    @property
    def run_id(self):
        return self.page.url.rpartition("/")[2]

    @property
    def citation(self):
        return self.page.locator(".answer button").first


def page_of(collection, name):
    return f"#/c/{collection.full_name}/{name}"
