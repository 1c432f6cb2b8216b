import os
import shutil
import threading
import time
from email.message import EmailMessage
from io import BytesIO

import films
import httpx
import numpy as np
import pytest
import uvicorn
from PIL import Image

import warmer
from warmer.web.app import create_app
from warmer.web.server import listen

FEATURES = ["grey_histogram", "lbp"]
KINDS = ("blots", "grain", "stripes")


def drawn(kind, seed):
    """A picture of 32 × 32 pixels, of a kind that the features tell from the others."""
    random = np.random.default_rng(seed)
    y, x = np.indices((32, 32))
    pattern = {
        "blots": 40 + 60 * (np.hypot(y - 16, x - random.integers(10, 22)) < 8),
        "grain": random.normal(130, 25, (32, 32)),
        "stripes": 215 + 25 * np.sin(x + random.uniform(0, 6)),
    }[kind]
    return random.normal(pattern, 3).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def add_pictures():
    def add(folder, seeds):
        for seed in seeds:
            kind = KINDS[seed % 3]
            (folder / kind).mkdir(parents=True, exist_ok=True)
            Image.fromarray(drawn(kind, seed)).save(folder / kind / f"{seed}.png")
        return folder

    return add


@pytest.fixture(scope="session")
def encoded():
    """The bytes of an image file, from pixels or from the name of a kind."""

    def encode(pixels, format="PNG"):
        pixels = drawn(pixels, 10**6) if isinstance(pixels, str) else pixels
        Image.fromarray(pixels).save(file := BytesIO(), format)
        return file.getvalue()

    return encode


@pytest.fixture(scope="session")
def noisy():
    """A dark and a bright half under noise of 12, 72 pixels high and 96 wide."""
    clean = np.repeat([[70, 180]], 72, 0).repeat(48, 1)
    return np.random.default_rng(0).normal(clean, 12).round().astype(np.uint8)


@pytest.fixture(scope="session")
def log():
    """A table whose two columns both step at 160 m, with one gap, as bytes."""
    level = np.repeat([10.0, 16.0], [120, 180])
    first, second = np.random.default_rng(0).normal([level, -level], 1).round(2)
    rows = [f"{100 + n / 2},{first[n] if n != 40 else ''},{second[n]}" for n in range(300)]
    return "\n".join(["depth,gamma,<i>rho</i>", *rows]).encode()


@pytest.fixture(scope="session")
def _indexed(tmp_path_factory, add_pictures):
    folder = tmp_path_factory.mktemp("web")
    source = add_pictures(folder / "plates", range(150))
    return warmer.index(source, into=folder / "plates.warmer", features=FEATURES)


@pytest.fixture
def collection(_indexed, tmp_path):
    """The test's own collection, of 150 shared pictures such as ``grain/1.png``."""
    return warmer.Collection(shutil.copytree(_indexed.path, tmp_path / "plates.warmer"))


def spotted(seed):
    """Grey noise of 64 × 96 pixels with one disc: red if the seed is even, and else blue.

    The disc lies on the left if the seed leaves 0 or 1 by 4, and else on the right.
    """
    random, (y, x) = np.random.default_rng(seed), np.indices((64, 96))
    pixels = random.normal(random.uniform(110, 150), 3, (64, 96, 3))
    disc = np.hypot(y - random.integers(24, 40), x - (24 if seed % 4 < 2 else 72)) < 14
    pixels[disc] = [30, 60, 220] if seed % 2 else [220, 30, 30]
    return pixels.astype(np.uint8)


@pytest.fixture(scope="session")
def _archived(tmp_path_factory, encoded):
    source = tmp_path_factory.mktemp("archive") / "things"
    (source / "discs").mkdir(parents=True)
    for seed in range(24):
        Image.fromarray(spotted(seed)).save(source / f"discs/{seed}.png")
    frames = [frame for seed in range(3) for frame in films.pan(seed, 25)]
    films.write(source / "film.webm", frames, codec="libvpx")
    films.write(source / "old.avi", frames[25:], codec="mpeg4")
    (source / "film.srt").write_text("1\n00:00:01,100 --> 00:00:01,900\nThe lighthouse at dusk\n")
    for name, text in [("bare", "<script>f()</script> Minutes."), ("holiday", "A fine harbour.")]:
        message = EmailMessage()
        message["Subject"] = f"<b>{name}</b> notes"
        message.set_content(text)
        if name == "holiday":
            message.add_attachment(encoded(films.scene(9).astype("u1")), "image", "png")
        (source / f"{name}.eml").write_bytes(bytes(message))
    (source / "a.html").write_text(
        "<title>Gulls</title><script>f()</script><img src='http://example.invalid/a.png'>"
        "<p onclick='f()'>Gulls &lt;i&gt;nest&lt;/i&gt; here.</p><a href='b.html'>More</a>"
    )
    (source / "b.html").write_text("<title>Terns</title><p>Terns dive.</p>")
    keywords = {
        f"discs/{seed}.png": ["blue" if seed % 2 else "red", "left" if seed % 4 < 2 else "right"]
        for seed in range(24)
    }
    options = {"features": ["color_layout"], "segments": True, "keywords": keywords}
    return warmer.index(source, into=source.with_suffix(".warmer"), **options)


@pytest.fixture
def archive(_archived, tmp_path):
    """The test's own collection of pictures with regions and keywords, videos, mail and pages."""
    return warmer.Collection(shutil.copytree(_archived.path, tmp_path / "things.warmer"))


@pytest.fixture
def reindex(tmp_path):
    """Index a folder that the test may change."""
    into = tmp_path / "own.warmer"
    return lambda folder, **options: warmer.index(
        folder, into=into, **{"features": FEATURES} | options
    )


class Server:
    """The app on a free port of loopback, in a thread. It starts again on the same port."""

    def __init__(self, collection, token):
        self._path, self._token, self.port = collection and collection.path, token, 0
        self.start()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = self.client()

    def client(self):
        """Another visitor. Plain HTTP needs no certificates, which are slow to load."""
        return httpx.Client(base_url=f"{self.url}/api", timeout=120, trust_env=False, verify=False)

    def start(self):
        listener = listen("127.0.0.1", self.port)
        self.port = listener.getsockname()[1]
        self.app = create_app(self._path, token=self._token)
        self._server = uvicorn.Server(uvicorn.Config(self.app, log_config=None, ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=[[listener]])
        self._thread.start()

    def stop(self, *, wait=True):
        while not self._server.started and self._thread.is_alive():
            time.sleep(0.01)
        self._server.should_exit = True
        self._thread.join(None if wait else 0)

    def restart(self):
        self.stop()
        self.start()

    def __call__(self, method, path, status=200, **request):
        """The JSON of an answer, which must have this status."""
        response = self.api.request(method, path, **request)
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    def number(self, id):
        """The number by which the API knows an item or a part."""
        return self.app.state.library.latest().number(id)

    def begin(self, route="/searches", **body):
        """A new search's path, and its state."""
        state = self("POST", route, json=body)
        return f"/searches/{state['key']}", state


@pytest.fixture
def serve():
    servers = []

    def start(collection=None, token=None):
        servers.append(Server(collection, token))
        return servers[-1]

    yield start
    for server in servers:
        server.stop(wait=False)  # Shutting down is mostly sleep.


@pytest.fixture
def server(serve, collection):
    return serve(collection)


@pytest.fixture(scope="session")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def visit(browser, serve):
    """Open a page, which must end with no error on its console and no request to elsewhere.

    The browser itself logs each failed request. A test that causes some names them in ``failing``.
    """
    contexts, faults = [], []

    def open_page(server, place="", *, failing=(), **options):
        def on_console(message):
            meant = message.text.startswith("Failed to load") and any(
                text in message.text for text in failing
            )
            if message.type == "error" and not meant:
                faults.append(message.text)

        def on_request(request):
            if not request.url.removeprefix("blob:").startswith(f"{server.url}/"):
                faults.append(request.url)

        contexts.append(
            browser.new_context(**{"viewport": {"width": 1100, "height": 640}} | options)
        )
        page = contexts[-1].new_page()
        page.on("console", on_console)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", on_request)
        page.goto(f"{server.url}/{place}")
        return page

    yield open_page
    seen = list(faults)
    for context in contexts:
        context.close()
    assert not seen


@pytest.fixture(scope="session")
def hand_over():
    """Give a page a file by ``"drop"`` or by ``"paste"``."""
    script = """([type, name, bytes]) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(
        type === "drop"
          ? new DragEvent(type, { dataTransfer: data, bubbles: true, cancelable: true })
          : new ClipboardEvent(type, { clipboardData: data, bubbles: true }));
    }"""
    return lambda page, how, name, content: page.evaluate(script, [how, name, list(content)])
