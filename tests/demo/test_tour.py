import re
from pathlib import Path

import PIL.Image


def test_the_demo_shows_both_jobs_working(cli):
    run = cli("demo")
    before, after = map(float, re.search(r"from (\S+) to (\S+) dB", run.stderr).groups())
    assert after > before + 7
    assert int(re.search(r"found (\d+) of", run.stderr)[1]) >= 20
    assert "generated" in run.stderr
    with PIL.Image.open(run.stdout.strip()) as picture:
        assert picture.width > 1000


def test_the_demo_leaves_other_folders_alone(cli):
    Path("demo.png").write_text("mine")
    assert "other files" in cli("demo", "--into", ".", status=1).stderr
    assert [path.name for path in Path().iterdir()] == ["demo.png"]
