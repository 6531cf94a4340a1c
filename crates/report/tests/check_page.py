"""Opens a page of drawmill's in headless Chromium, and checks what a reader would see."""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

# A phone and a laptop.
WIDTHS = [380, 1280]
HEIGHT = 900
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
# Without these the browser calls its maker's servers whenever it starts.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# Each is a script that lists the elements at fault.
FAULTS = {
    "runs or loads something": """all('script, img, iframe, object, embed, link, [src]').concat(
        all('*').filter(element => element.getAttributeNames().some(name => /^on/.test(name))))""",
    "links to nothing on the page": """all('a').filter(link => {
        const address = link.getAttribute('href');
        return address[0] != '#' || !document.getElementById(address.slice(1));
    })""",
    "is too small to read": """all('svg.plot').filter(plot =>
        box(plot).width < 280 || box(plot).height < 100)""",
    "draws nothing": "all('svg').filter(svg => !svg.getBBox().width || !svg.getBBox().height)",
    "has no description": "all('svg').filter(svg => !svg.getAttribute('aria-label'))",
    "lacks the title of an axis": """all('svg.plot').filter(plot =>
        plot.querySelectorAll('text.title').length < 2)""",
    "is cut off by its plot's edge": """all('svg text').filter(text => {
        const [inner, outer] = [box(text), box(text.ownerSVGElement)];
        return inner.left < outer.left - 1 || inner.right > outer.right + 1;
    })""",
    "makes the page scroll sideways": """all('html').filter(root =>
        root.scrollWidth > root.clientWidth)""",
}
FIND = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const box = element => element.getBoundingClientRect();
    return (%s).map(element => element.outerHTML.slice(0, 200));
}"""


def faults_in(page: Page, verdict: str, labels: list[str]) -> Iterator[str]:
    """What is wrong with a loaded page. This unfolds every part of it."""
    first = page.locator("main > :first-child h1").first
    if not first.count() or not first.inner_text().startswith(verdict):
        yield f"the page does not begin with the verdict {verdict!r}"
    elif first.evaluate("heading => heading.getBoundingClientRect().bottom") > HEIGHT:
        yield "the verdict is not on the first screen"
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    if not page.locator("svg.plot").count():
        yield "there is no plot"
    text = page.evaluate("document.body.textContent")
    yield from (
        f"the label {label!r} is not shown as text" for label in labels if label not in text
    )
    for fault, script in FAULTS.items():
        if found := page.evaluate(FIND % script):
            yield f"{found[0]} {fault} ({len(found)} in all)"


def check(page: Page, options: argparse.Namespace, width: int) -> list[str]:
    """Loads the page at one width, and lists its faults."""
    address, requests = options.page.resolve().as_uri(), []
    faults: list[str] = []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: faults.append(f"the console says: {message.text}"))
    page.on("pageerror", lambda error: faults.append(f"a script failed: {error}"))
    page.set_viewport_size({"width": width, "height": HEIGHT})
    page.goto(address)
    if options.screenshots:
        path = options.screenshots / f"{options.page.stem}-{width}.png"
        clip = {"x": 0, "y": 0, "width": width, "height": 5 * HEIGHT}
        page.screenshot(path=path, full_page=True, clip=clip)  # type: ignore[arg-type, unused-ignore]
    faults.extend(faults_in(page, options.verdict, options.label))
    faults.extend(f"it requests {url}" for url in requests if url != address)
    return [f"{options.page} at {width} px: {fault}" for fault in faults]


def main() -> int:
    """Prints the page's faults, and fails if it has any."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("verdict", help="the words that the page must begin with")
    parser.add_argument("--label", action="append", default=[], help="text that it must show")
    parser.add_argument("--screenshots", type=Path, help="a folder for pictures of its top")
    options = parser.parse_args()
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        sys.exit("error: Chromium is not on the PATH; install it")
    # Chromium's sandbox cannot start as root.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=program, args=FLAGS, chromium_sandbox=not is_root
        )
        pages = ((browser.new_page(offline=True), width) for width in WIDTHS)
        faults = [fault for page, width in pages for fault in check(page, options, width)]
    print("\n".join(faults) or f"{options.page} is sound")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
