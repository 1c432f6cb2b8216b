import http.client
import re
import signal
import subprocess
import sys
from io import BytesIO

import httpx
import numpy as np
import pytest
import tifffile
import uvicorn

from warmer.web import server as serving
from warmer.web import uploads


def test_only_loopback_names_and_own_pages_are_answered(server):
    port = server.port
    for host in ("localhost", f"localhost:{port}", f"[::1]:{port}", "127.0.0.1:9"):
        server("GET", "/about", headers={"Host": host, "Origin": f"http://{host}"})
    for host in ("other.test", "localhost.other.test", "other.test@localhost", "[", "0.0.0.0"):
        server("GET", "/about", 403, headers={"Host": host})
    for origin in ("http://other.test", "null", f"http://127.0.0.1:{port + 1}"):
        server("POST", "/searches", 403, json={}, headers={"Origin": origin})
    for site in ("cross-site", "same-site"):
        server("GET", "/items/1/thumbnail", 403, headers={"Sec-Fetch-Site": site})
    linked = server.api.get(f"{server.url}/", headers={"Sec-Fetch-Site": "cross-site"})
    assert "default-src 'self'" in linked.raise_for_status().headers["Content-Security-Policy"]
    assert server("GET", "/searches")["drafts"] == []


def test_a_token_guards_everything(serve, collection):
    server = serve(collection, token="sesame")
    for path in ("/", "/?token=sesam", "/?token=é", "/js/main.js", "/api/items/1/thumbnail"):
        server("GET", server.url + path, 401)
    server("GET", "/about", headers={"Authorization": "Bearer sesame", "Host": "lab.test"})
    welcome = server.api.get(f"{server.url}/?token=sesame")
    assert welcome.headers["Location"] == "/"
    assert "HttpOnly" in welcome.headers["Set-Cookie"]
    server("GET", "/about")
    server("POST", "/searches", 403, json={}, headers={"Origin": "http://other.test"})


@pytest.mark.parametrize("host", ["localhost", "0.0.0.0"])
def test_a_new_token_is_made_beyond_loopback(host, monkeypatch, capsys):
    tokens = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)
    monkeypatch.setattr(serving, "create_app", lambda _, token: tokens.append(token))
    for _ in range(2):
        serving.serve(None, host=host, port=0, open_browser=False)
    printed = re.findall(r"token=(\S{32})", capsys.readouterr().out)
    assert (tokens, len(set(printed))) == (([None] * 2, 0) if host == "localhost" else (printed, 2))


def test_no_path_from_a_request_is_opened(server, collection):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    for path in (
        "/../app.py",
        "/%2e%2e/app.py",
        "/api/items/grain%2F1.png/picture",
        f"/api/items/{collection.path}/warmer.sqlite/picture",
        "/api/items/0/picture",
        "/api/items/-1/thumbnail",
        "/api/items/151/outline",
    ):
        connection.request("GET", path)
        response = connection.getresponse()
        assert (response.status, response.read()[:9]) in {(s, b'{"detail"') for s in (404, 422)}


@pytest.mark.parametrize(("path", "limit"), [("jobs/upload?name=a", 2048), ("searches", 4)])
def test_too_many_bytes_are_refused_before_any_is_sent(server, path, limit):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request("POST", f"/api/{path}", headers={"Content-Length": str(limit * 2**20 + 1)})
    response = connection.getresponse()
    assert response.status == 413
    assert f"{limit} MiB" in response.read().decode()
    connection.close()
    server("POST", f"/{path}", 411, content=iter([b"{}"]))


def test_too_many_pixels_are_refused_from_the_header(server, monkeypatch):
    start = b"P5 16000 16000 255 " + bytes(200)
    for route in ("jobs", "searches"):
        answer = server("POST", f"/{route}/upload?name=big.png", 413, content=start)
        assert "big.png has more than the 250 million pixels" in answer["detail"]
    monkeypatch.setattr(uploads, "MAX_PIXELS", 1000)
    for write in (tifffile.imwrite, np.save):
        write(stack := BytesIO(), np.zeros((5, 16, 16), np.uint8))
        server("POST", "/jobs/upload?name=stack", 413, content=stack.getvalue())


def test_the_command_serves_until_interrupted(cli, collection, tmp_path):
    arguments = ["serve", collection.path, "--port", "0", "--no-browser"]
    command = [sys.executable, "-m", "warmer", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, port = re.search(r"http://127.0.0.1:(\d+)/", process.stdout.readline()).group(0, 1)
            api = httpx.Client(base_url=f"{url}api", trust_env=False, timeout=60)
            key = api.post("/searches", json={"like": [1]}).json()["key"]
            field = api.get(f"/searches/{key}/field?feature=lbp&level=0").json()
            taken = cli("serve", "--port", port, "--no-browser", status=1).output
        finally:
            process.send_signal(signal.SIGINT)
    assert (process.returncode, max(field["values"])) == (0, 1)
    assert "Choose another --host or --port" in taken
    assert "is not a collection" in cli("serve", tmp_path, "--port", 0, status=1).output
