"""One person's browser."""

import re
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Locator, Page, expect

from standin import GitHub

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}


class Visitor:
    def __init__(self, browser: Browser, url: str, github: GitHub, user: str | None, **options: Any) -> None:
        defaults = {"viewport": {"width": 1440, "height": 900}, "reduced_motion": "reduce", "locale": "en-GB"}
        self._context = browser.new_context(base_url=url, **defaults | options)
        self._context.set_default_timeout(20_000)
        self._github = github
        self._problems: list[str] = []
        self._expected: list[str] = []
        self.page: Page = self._context.new_page()
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self._problems.append(f"{error}\n{error.stack}"))
        if user:
            self.sign_in(user)

    def sign_in(self, user: str, link: Locator | None = None) -> None:
        self._github.oauth.person = user
        if link:
            link.click()
        else:
            self.page.goto("/auth/login")
        expect(self.button("Sign out")).to_be_visible()

    def expect_refusals(self, *reasons: int | str) -> None:
        """Chromium reports every failed request in the console. These statuses or network errors are meant."""
        self._expected += map(str, reasons)

    def open(self, path: str) -> Page:
        self.page.goto(path)
        expect(self.page.locator("main :is(h1, h2)").first).to_be_visible()
        return self.page

    def link(self, name: str) -> Locator:
        return self.page.get_by_role("link", name=name, exact=True)

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def confirm(self, verb: str) -> None:
        self.page.get_by_role("dialog").get_by_role("button", name=verb, exact=True).click()

    def node(self, name: str) -> Locator:
        """A job in the graph."""
        return self.page.locator(".graph").get_by_title(re.compile(f"^{re.escape(name)}(\\n|$)"))

    def await_node(self, name: str, status: str) -> None:
        expect(self.node(name).get_by_role("img", name=status, exact=True)).to_be_visible()

    def await_status(self, status: str) -> None:
        expect(self.page.locator("main h1 .badge")).to_have_text(status)

    def row(self, text: str) -> Locator:
        return self.page.locator("tbody tr").filter(has_text=text)

    def log_line(self, text: str) -> Locator:
        return self.page.locator(".log-row").filter(has=self.page.get_by_text(text, exact=True))

    def overflows(self) -> bool:
        """Whether the page as a whole scrolls sideways."""
        assert self.page.viewport_size
        return bool(self.page.evaluate("document.documentElement.scrollWidth") > self.page.viewport_size["width"])

    def close(self) -> list[str]:
        self._context.close()
        return self._problems

    def _on_console(self, message: ConsoleMessage) -> None:
        is_meant = message.text.startswith("Failed to load") and any(each in message.text for each in self._expected)
        if message.type == "error" and not is_meant:
            self._problems.append(f"{message.text} ({message.location['url']})")
