"""What the web app adds to a round of a search, and the time from a click to the painted page."""

import argparse
import http.client
import json
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from email.message import EmailMessage
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from common import print_table
from PIL import Image

import warmer
from warmer.demo.defects import KINDS, flawed

PAGE, ROUNDS = 20, 8
ORIGINALS = 3000

# From the click until every thumbnail of the new page is decoded and a frame has been drawn.
CLICK_TO_PAINT = """async () => {
  const grid = document.querySelector(".page .grid");
  const replaced = new Promise((go) => new MutationObserver(go).observe(grid, { childList: true }));
  const start = performance.now();
  document.querySelector(".foot .primary").click();
  await replaced;
  const answered = performance.now();
  await Promise.all([...grid.querySelectorAll("img")].map((image) => image.decode()));
  await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
  return [answered - start, performance.now() - start, grid.children.length];
}"""


def generate(folder, count):
    """Generated defects of 96 × 96 pixels: crops of fewer originals, turned and lit anew."""
    random, kinds = np.random.default_rng(0), list(KINDS)
    originals = [flawed(kinds[n % len(kinds)], random)[0] for n in range(min(count, ORIGINALS))]
    for kind in kinds:
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for n in range(count):
        top, left = random.integers(33, size=2)
        crop = np.rot90(originals[n % len(originals)], random.integers(4))[top:, left:][:96, :96]
        pixels = (crop * random.uniform(0.8, 1.2)).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / kinds[n % len(kinds)] / f"{n}.jpg", quality=90)


def post(folder):
    """Turn each picture into a message, with some random words and now and then its kind."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("aeioulnrstdkm"), 6)) for _ in range(2000)]
    for file in sorted(folder.glob("*/*.jpg")):
        message = EmailMessage()
        message["Subject"] = " ".join(random.choice(words, 4))
        message.set_content(" ".join(random.choice(words + [file.parent.name] * 20, 80)))
        message.add_attachment(file.read_bytes(), "image", "jpeg", filename=file.name)
        file.with_suffix(".eml").write_bytes(bytes(message))
        file.unlink()


@contextmanager
def served(collection):
    """The address of ``warmer serve``, in a process of its own."""
    command = [sys.executable, "-m", "warmer", "serve", collection, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(word for word in server.stdout.readline().split() if "://" in word)
        finally:
            server.terminate()


class Client:
    def __init__(self, address):
        self.connection = http.client.HTTPConnection(urlsplit(address).netloc)
        self.close = self.connection.close

    def __call__(self, method, path, body=None, status=200):
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        self.connection.request(method, path, content, {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        text = response.read()
        assert response.status == status, text
        return json.loads(text) if text else None


def timed(times, function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    times.append(1000 * (time.perf_counter() - start))
    return result


def library_round(search, right, wrong):
    search.mark(relevant=right, irrelevant=wrong)
    return [hit.id for hit in search.next(PAGE)]


def rounds(collection, ask, searches):
    """Milliseconds for the same rounds in the library and through HTTP, and for empty requests."""
    library, web, empty = [], [], []
    for first in ask("GET", f"/api/items?count={searches}")["items"]:
        kind = first["id"].partition("/")[0]
        search = warmer.Search(collection, like=[first["id"]])
        search.next(PAGE)
        state = ask("POST", "/api/searches", {"like": [first["number"]], "count": PAGE})
        items = state["page"]["items"]
        for _ in range(ROUNDS):
            right = [item["id"] for item in items if item["id"].startswith(kind)]
            wrong = [item["id"] for item in items if item["id"] not in right]
            marks = {i["number"]: "relevant" if i["id"] in right else "irrelevant" for i in items}
            expected = timed(library, library_round, search, right, wrong)
            body = {"marks": marks, "count": PAGE}
            items = timed(web, ask, "POST", f"/api/searches/{state['key']}/next", body)["items"]
            timed(empty, ask, "GET", "/api/ping", None, 204)
            assert [item["id"] for item in items] == expected
    return library, web, empty


def report_rounds(collection, ask):
    rounds(collection, ask, 1)
    library, web, empty = map(statistics.median, rounds(collection, ask, 12))
    figures = (f"{ms:.2f}" for ms in (library, web, empty, 2 * library + empty))
    print_table(["Library", "Through HTTP", "Empty request", "2 × library + empty"], [figures])


def report_denoising(collection, ask, folder):
    """Rounds for as long as a large image is being denoised."""
    noisy = np.random.default_rng(0).normal(
        np.tile(flawed("crack", np.random.default_rng(0))[0], (32, 32)), 15
    )
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file := folder / "large.bmp")
    job = ask("POST", "/api/jobs/upload?name=large.bmp", file.read_bytes())
    times = []
    while ask("GET", f"/api/jobs/{job['key']}")["state"] in ("waiting", "running"):
        times += rounds(collection, ask, 1)[1]
    row = len(times), *(f"{ms:.0f}" for ms in np.percentile(times, [50, 95, 100]))
    print_table(["Rounds while denoising", "Median", "95th percentile", "Slowest"], [row])


def report_painting(address):
    from playwright.sync_api import sync_playwright

    samples = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for pick in range(3):
            page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
            page.goto(address)
            page.locator(".picks .card").nth(pick).click()
            for _ in range(ROUNDS):
                page.locator(".page .picture").first.click()
                page.wait_for_timeout(400)
                samples.append(page.evaluate(CLICK_TO_PAINT))
            page.close()
    answered, painted, counts = np.transpose(samples)
    figures = (counts[0], np.median(answered), *np.percentile(painted, [50, 95]))
    header = ["Thumbnails", "Click to new cards", "Click to painted page", "95th percentile"]
    print_table(header, [[f"{figure:.0f}" for figure in figures]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the images are generated, and then reused")
    parser.add_argument("--items", type=int, default=45_000)
    parser.add_argument("--only", choices=["rounds", "painting", "denoising"])
    parser.add_argument("--parts", choices=["regions", "mail"], help="give the items parts")
    options = parser.parse_args()
    name = f"{options.items}{options.parts or ''}"
    images, into = (options.folder / f"{name}{end}" for end in ("", ".warmer"))
    if not into.exists():
        generate(images, options.items)
        if options.parts == "mail":
            post(images)
    collection = warmer.index(images, into=into, segments=options.parts == "regions")
    parts = len(collection.generation.tree) - len(collection)
    print(f"{len(collection):,} items with {parts:,} parts. Times are in milliseconds.\n")
    with served(into) as address:
        if options.only in (None, "rounds"):
            with closing(Client(address)) as ask:
                report_rounds(collection, ask)
        if options.only in (None, "painting"):
            report_painting(address)
        if options.only in (None, "denoising"):
            with closing(Client(address)) as ask:
                report_denoising(collection, ask, options.folder)


if __name__ == "__main__":
    main()
