import base64
import email
import io
import mailbox
import os
from email.message import EmailMessage

import numpy as np
import pytest
from films import scene
from PIL import Image

import warmer
from warmer import limits
from warmer.collection import copies
from warmer.collection.readers import KINDS, Setting, reader
from warmer.media.charsets import decode
from warmer.media.documents import mail, markup, mbox


def png(seed, shape=(48, 64)):
    Image.fromarray(scene(seed, shape).astype(np.uint8)).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def letter(subject, body, *pictures):
    message = EmailMessage()
    message["Subject"], message["From"], message["Message-ID"] = subject, "a@example.org", "<1@x>"
    message.set_content(body)
    for number, data in enumerate(pictures):
        message.add_attachment(data, "image", "png", filename=f"photo{number}.png")
    message.as_bytes()  # This settles its boundary.
    return message


def fill(path, messages):
    path.unlink(missing_ok=True)
    box = mailbox.mbox(path)
    for message in messages:
        box.add(message)
    box.close()


def read(file, source=None):
    pieces = reader(KINDS[file.suffix]).read(file, Setting(source or file.parent))
    return {"#".join(piece.path): piece for piece in pieces}


def test_real_mail_and_pages_are_read(data):
    said = {
        "imap_tools/attachment_inline1.eml": ["больше, чем почта", "Здравствуйте", "Одноклассники"],
        "imap_tools/base.eml": ["Соберите всю почту", "почтовые ящики"],
        "mikel/attachment_with_quoted_filename.eml": ["Eelanalüüsi päring.jpg"],
        "mikel/attachment_message_rfc822_inline_image.eml": ["Another PDF"],
        "mikel/raw_email12.eml": ["This is the first part."],
    }
    for name, phrases in said.items():
        assert all(phrase in read(data / "mail" / name)["text"].details.text for phrase in phrases)

    def pictures(file):
        return sum(piece.pixels is not None for piece in read(file).values())

    assert list(map(pictures, sorted(data.glob("mail/*/*")))) == [1, 1, 3, 1, 1, 0, 1, 1, 0, 0]
    assert list(map(pictures, sorted(data.glob("html/*/*.html")))) == [1, 5, 5]


@pytest.mark.parametrize(
    ("text", "codec", "declared"),
    [
        ("“Grüße” aus Köln", "cp1252", None),
        ("“Grüße” aus Köln", "cp1252", "iso-8859-1"),
        ("Grüße", "utf-8", "us-ascii"),
        ("Grüße", "utf-16", "koi8-r"),
        ("Grüße", "cp1252", "utf-8"),
        ("Grüße \\u0041", "cp1252", "unicode_escape"),
        ("Grüße", "cp1252", "zlib"),
        ("Zażółć gęślą", "iso8859-2", "ISO-8859-2"),
        ("Привет, это письмо о трещине в стене", "cp1251", None),
        ("Привет, это письмо о трещине в стене", "koi8-r", "unknown-8bit"),
        ("これは日本語のメールです", "iso2022_jp", None),
        ("これは日本語のメールです①", "cp932", "Shift_JIS"),
        ("朱镕基的照片", "gbk", "gb2312"),
        ("안녕하세요", "cp949", "ks_c_5601-1987"),
    ],
)
def test_text_is_decoded_whatever_it_declares(text, codec, declared):
    assert decode(text.encode(codec), declared) == text


def test_headers_are_decoded_however_they_are_written():
    message = mail.parse(
        b"Subject: caf\xc3\xa9 =?utf-8?q?cr=C3?=\r\n =?utf-8?q?=A8me?= =?koi8-r?b?8NLJ18XU?= x\r\n"
        b"Content-Type: image/png; name*0*=iso-8859-1''br%FC; name*1*=cke.png\r\n\r\nbytes"
    )
    assert message.subject == "café crèmeПривет x"
    assert message.pictures[0].title == "brücke.png"


def test_a_message_keeps_all_that_can_be_read(tmp_path):
    message = letter("Survey", "plain words", png(1), png(2)[:200], png(1), png(3, (1, 1)))
    inline = base64.b64encode(png(4)).decode()
    html = (
        f'<p>W<b>or</b>d</p>next<img src="cid:a%40b" alt="A gate"><img src="data:;base64,{inline}">'
    )
    message.add_attachment(html + '<img src="beside.png">', "html")
    message.add_attachment(png(5), "application", "octet-stream", cid="<a@b>")
    message.add_attachment(letter("Inner", "forwarded", png(6)))
    message.add_attachment(letter("Coded", "deeper").as_bytes(), "message", "global", cte="base64")
    (tmp_path / "beside.png").write_bytes(png(7))
    (file := tmp_path / "a.eml").write_bytes(message.as_bytes())
    pieces = read(file)
    words = pieces["text"].details.text.split()
    assert {"Survey", "plain", "Word", "next", "gate", "forwarded", "deeper"} <= set(words)
    assert "cut short" in pieces["image2"].fault
    pictures = [piece for piece in pieces.values() if piece.pixels is not None]
    assert [p.details.title for p in pictures] == ["photo0.png", None, "A gate", "photo0.png"]
    for piece, seed in zip(pictures, (1, 4, 5, 6), strict=True):
        again = reader("message").picture(file, piece.details, Setting(tmp_path), 512)
        np.testing.assert_array_equal(again, scene(seed, (48, 64)).astype(np.uint8))


def test_nesting_has_a_limit():
    part = "Content-Type: multipart/mixed; boundary=b{0}\n\n--b{0}\n\nlevel{0}\n--b{0}\n"
    for level in part, "Subject: level{0}\nContent-Type: message/rfc822\n\n":
        message = mail.parse("".join(map(level.format, range(2000))).encode())
        assert "level40" in message.text
        assert "level60" not in message.text
        assert "past the limit of 50" in message.faults[0]
    assert markup.parse(b"<div>" * 2000 + b"deep" + b"<p><br>" * 9000).text == "deep"
    with pytest.raises(warmer.WarmerError, match="past the limit of 10,000"):
        markup.parse(b"<div></b>" * 50_000)


def test_damage_anywhere_gives_a_message_or_a_reason():
    message = letter("Süß", "wörds", b"x")
    message.add_attachment("<p>é<img src='data:;base64,a'>", "html", filename="ü" * 40)
    message.add_attachment(letter("Inner", "é"))
    whole, rng, outcomes = message.as_bytes(), np.random.default_rng(0), set()
    for _ in range(int(os.environ.get("FUZZ", 8)) * 40):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(0, len(whole), 12)] = rng.choice(list(b"\xff\0*'\"=?;%\n 0a"), 12)
        try:
            parsed = mail.parse(damaged.tobytes())
            outcomes.add(type("".join([parsed.text, *(p.title for p in parsed.pictures)]).encode()))
        except warmer.WarmerError as error:
            outcomes.add(type(error))
    assert outcomes == {bytes, warmer.WarmerError}


@pytest.mark.parametrize("block", [1200, 1777, 2**20])
def test_a_mailbox_is_split_as_the_standard_library_does(tmp_path, monkeypatch, block):
    monkeypatch.setattr(mbox, "_BLOCK", block)
    sizes = np.random.default_rng(0).integers(0, 400, 40)
    bodies = [
        f"{n}\n\nFrom here on\nNote: this\n" + "some words\n" * size for n, size in enumerate(sizes)
    ]
    fill(file := tmp_path / "a.mbox", [letter("s", body) for body in bodies])
    quoted = file.read_bytes()
    for data in quoted, quoted.replace(b">From", b"From"), quoted.replace(b"\n", b"\r\n"):
        entries = list(mbox.entries(io.BytesIO(data)))
        found = [mail.parse(entry.data).text for entry in entries]
        assert found == [f"s\na@example.org\n{body.strip()}" for body in bodies]
        assert all(data.startswith(b"From MAILER", entry.offset) for entry in entries)


def test_one_message_too_large_does_not_lose_its_mailbox(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 5000)
    monkeypatch.setattr(mbox, "_BLOCK", 2000)
    fill(
        file := tmp_path / "a.mbox",
        [letter("big", "line\n" * 9000), letter("b", "c", png(1, (9, 9)))],
    )
    _, big, small, _, picture = read(file).values()
    assert "past the limit" in big.fault
    assert small.details.title == "b"
    assert file.read_bytes().startswith(b"From ", int(picture.details.key.split()[0]))


def test_messages_keep_their_names_and_pictures_as_the_box_changes(tmp_path, monkeypatch):
    (folder := tmp_path / "mail").mkdir()
    first, second, third = (letter(f"No. {n}", "the same", png(n)) for n in range(3))
    fill(folder / "a.mbox", [first, second, second])
    before = warmer.index(folder, into=tmp_path / "c", features=["lbp"])
    names = {part.heading: part for part in before.parts("a.mbox")}
    assert len(before.parts("a.mbox")) == 2
    expected = scene(1, (48, 64)).astype(np.uint8)
    with monkeypatch.context() as patch:
        starts, entries = [], mbox.entries
        patch.setattr(mbox, "entries", lambda box, at: starts.append(at) or entries(box, at))
        np.testing.assert_array_equal(before.picture(names["No. 1"]), expected)
        assert 0 not in starts
    second["Status"] = "RO"
    fill(folder / "a.mbox", [second, third])
    np.testing.assert_array_equal(before.picture(names["No. 1"]), expected)
    with pytest.raises(warmer.WarmerError, match="no longer holds"):
        before.picture(names["No. 0"])
    after = warmer.index(folder, into=tmp_path / "c")
    assert after.parts("a.mbox")[0] == names["No. 1"]
    suffix, data = copies.copy(after, names["No. 1"])
    assert (suffix, email.message_from_bytes(data)["Subject"]) == (".eml", "No. 1")
    assert b"No. 2" not in data


def test_a_page_reads_what_lies_in_the_folder_and_nothing_else(tmp_path):
    (site := tmp_path / "in/site/news").mkdir(parents=True)
    (private := tmp_path / "private.png").write_bytes(png(0))
    for name in "a b#.png", "big.png", "small.png", "late.png", "../top.png", "../../up.png":
        (site / name).write_bytes(png(len(name), (600, 900)))
    (site / "link.png").symlink_to(private)
    (site / "out").symlink_to(tmp_path)
    (site / "loop.png").symlink_to("loop.png")
    os.mkfifo(site / "pipe.png")
    barred = ["../../../private.png", "%2e%2e/%2e%2e/%2e%2e/private.png", "..\\..\\..\\private.png"]
    barred += [private, f"/{private}", private.as_uri(), "/../../../private.png", "link.png"]
    barred += [
        "out/private.png",
        "loop.png",
        "pipe.png",
        "a%00.png",
        "n" * 999,
        "gone.png",
        "/",
        "",
    ]
    sources = ["a%20b%23.png?v=1", "/top.png", "../../up.png", *barred]
    page = (
        '<meta charset="koi8-r"><title>Мост</title><script>hidden</script>'
        + "".join(f'<img src="{source}">' for source in sources)
        + '<img srcset="small.png 400w, big.png 1200w" alt="опора"><img data-src="late.png" src=x>'
        + f'<img src="data:image/png;base64,{base64.b64encode(png(9)).decode()}">'
        + '<a href="b.html#top">b</a> <a href="../">up</a> <a href="a.html">self</a>'
        + '<a href="../../../c.html"></a><a href="https://example.org/d.html"></a><a href></a>'
    )
    (file := site / "a.html").write_bytes(page.encode("koi8-r"))
    item, text, *pictures = read(file, tmp_path / "in").values()
    assert item.details.links == ("site/news/b.html", "site/index.html")
    assert text.details.text == "Мост\nопора b up self"
    names = [piece.path[0] for piece in pictures]
    assert names[:-1] == ["a b%23.png", "../top.png", "../../up.png", "big.png", "late.png"]
    assert [piece.details.size for piece in pictures] == [(900, 600)] * 5 + [(64, 48)]
    (tmp_path / "private.html").write_text("private")
    (site / "b.html").symlink_to(tmp_path / "private.html")
    with pytest.raises(warmer.WarmerError, match="out of the source folder"):
        read(site / "b.html", tmp_path / "in")


def test_a_word_finds_its_picture_and_a_picture_its_message(tmp_path, cli):
    (folder := tmp_path / "in").mkdir()
    words = ["The ox is in the barn", "Cracks in the pillar", "A box of oxygen", "Трещина в стене"]
    words += ["trace braces", "It left traces " + "and much else " * 9]
    for number, body in enumerate(words):
        (folder / f"{number}.eml").write_bytes(letter("Note", body, png(number)).as_bytes())
    fill(folder / "box.mbox", [letter("Old", "a zeppelin", png(7)), letter("Bad", "x", b"broken")])
    shown = "".join(
        f'<img alt="{alt}" src="data:;base64,{base64.b64encode(png(20 + n)).decode()}">'
        for n, alt in enumerate(["a logo", "a red panda", "a banner"])
    )
    (folder / "zoo.html").write_text(shown)
    assert "box.mbox#" in cli("index", folder).stderr
    collection = warmer.Collection("in.warmer")

    def first(**query):
        return warmer.Search(collection, **query).next(1)[0]

    for text, is_absent in {"piller": False, "zeppelin": False, "submarine": True}.items():
        assert ("guesses" in cli("search", "in.warmer", "--text", text).stderr) == is_absent
    for text, number in {
        "ox": 0,
        "crack": 1,
        "piller": 1,
        "OXYGEN": 2,
        "трещины": 3,
        "traces": 5,
    }.items():
        assert first(text=text, kind="image").id == f"{number}.eml#image1"
        assert first(like=scene(number, (48, 64))[2:, 2:].astype(np.uint8)).id == f"{number}.eml"
    assert first(text="panda", kind="image").part.heading == "a red panda"
    boxed = collection.parts("box.mbox")[0]
    assert first(text="zeppelin").id == first(like=scene(7, (48, 64)).astype(np.uint8)).id == boxed
    found = cli("search", "in.warmer", "--text", "barn", "--kind", "image", "-n", 1)
    assert found.stdout.startswith("0.eml#image1")


def test_a_picture_that_pages_share_is_shown_once(tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    for number in range(3):
        (tmp_path / f"in/{number}.png").write_bytes(png(number))
        shown = f'<img src="../0.png"><img src="../{number}.png" alt="word{number}">'
        (tmp_path / f"in/sub/{number}.html").write_text(shown)
    collection = warmer.index(tmp_path / "in", into=tmp_path / "c", features=["lbp"])
    search = warmer.Search(collection, text="word2", kind="image")
    first, *rest = search.next(2) + search.next(9)
    assert first.id == "sub/2.html#../2.png"
    assert sorted(hit.id[-5:] for hit in rest) == ["0.png", "1.png"]
    assert len(warmer.Search(collection, like="0.png", kind="image").next(9)) == 2
