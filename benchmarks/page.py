"""How soon the review page shows the next song: `python -m benchmarks.page`. It needs `chromium` on PATH.

The collection is moods with every second song untagged. Times are taken inside the browser, from the `Enter` that
saves a decision to the frame that shows the next song's proposals.
"""

import shutil
import threading

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.common import hardware, own_server, print_markdown, set_files, set_folder
from hmmgraph import Collection
from hmmgraph.web.serving import PageServer

_SAVES = 20
_WATCH = """() => {
  const card = document.querySelector("#card"), old = card.dataset.song;
  window.shown = new Promise((done) => addEventListener("keydown", (event) => {
    const look = () => card.dataset.song !== old && card.ariaBusy === "false"
      ? setTimeout(() => done(performance.now() - event.timeStamp)) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, {once: true, capture: true}));
}"""


def save(page: Page, listening: float) -> float:
    """Listen, accept the first proposal and save. Gives the milliseconds until the next song is there."""
    page.wait_for_timeout(1000 * listening)
    page.keyboard.press("Digit1")
    page.evaluate(_WATCH)
    page.keyboard.press("Enter")
    return float(page.evaluate("window.shown"))


def main() -> None:
    with own_server() as address, Collection(address=address) as collection, sync_playwright() as playwright:
        files = set_files("moods")
        collection.ingest(files[::2], tags=set_folder("moods") / "tags.csv")
        collection.ingest(files[1::2])
        server = PageServer(collection)
        (thread := threading.Thread(target=server.run)).start()
        try:
            options = ["--disable-background-networking", "--no-proxy-server"]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options).new_page()
            page.goto(server.access.url)
            page.wait_for_selector("#card[aria-busy=false]")
            times = {listening: [save(page, listening) for _ in range(_SAVES)] for listening in (3.0, 0.5)}
        finally:
            server.stop()
            thread.join()
    print(hardware())
    rows = ([f"{listening:g} s", f"{np.median(ms):.0f} ms", f"{max(ms):.0f} ms"] for listening, ms in times.items())
    print_markdown(["time on each song", "median", "worst"], rows)


if __name__ == "__main__":
    main()
