"""Numba's cache, as separate runs meet it. Each call of ``run`` stands for one."""

import logging
import subprocess
import sys
from types import ModuleType

import numba
import pytest
from click.testing import CliRunner

from warmer import jit
from warmer.cli import main

SOURCE = """
from constants import FACTOR
from warmer.jit import kernel

@kernel
def scaled(value):
    return FACTOR * value
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call a kernel as a new process would. Gives its result, and whether it was compiled."""
    (tmp_path / "package").mkdir()
    (path := tmp_path / "package" / "scaling.py").write_text(SOURCE)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setitem(sys.modules, "constants", ModuleType("constants"))

    def call(value, factor=2):
        sys.modules["constants"].FACTOR = factor
        monkeypatch.setitem(sys.modules, "scaling", module := ModuleType("scaling"))
        exec(compile(SOURCE, path, "exec"), vars(module))
        jit._first_miss.cache_clear()
        return module.scaled(value), bool(module.scaled.stats.cache_misses)

    return call


def test_a_kernel_is_compiled_once_and_again_when_an_imported_constant_changes(run):
    assert [run(5), run(5), run(5, factor=3)] == [(10, True), (10, False), (15, True)]


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(run, tmp_path, kind):
    run(5)
    (path,) = tmp_path.rglob(f"*.{kind}")
    path.write_bytes(path.read_bytes()[:40])
    assert [run(5), run(5)] == [(10, True), (10, False)]


def test_code_that_was_saved_under_another_signature_is_not_used(run, tmp_path):
    run(5), run(0.25)
    first, second = sorted(tmp_path.rglob("*.nbc"))
    second.write_bytes(first.read_bytes())
    assert [run(0.25), run(0.25)] == [(0.5, True), (0.5, False)]


def test_a_full_disk_does_not_stop_a_run(run, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile.save", fail)
    assert run(5) == (10, True)


@pytest.mark.skipif(sys.platform != "linux", reason="sets where the user's cache is")
def test_a_package_that_cannot_be_written_is_cached_for_the_user(run, tmp_path, caplog):
    (tmp_path / "package" / "__pycache__").touch()  # Permissions would not stop root.
    (tmp_path / "home").touch()
    with caplog.at_level(logging.INFO, "warmer"):
        assert run(5) == (10, True)
    assert "NUMBA_CACHE_DIR" in caplog.text
    (tmp_path / "home").unlink()
    assert [run(5), run(5)] == [(10, True), (10, False)]


def test_any_command_says_once_why_it_waits(run, monkeypatch):
    monkeypatch.setattr(main.commands["info"], "callback", lambda **_: run(5))
    first, second = (CliRunner().invoke(main, ["info", "a"]) for _ in range(2))
    assert (first.stderr.count("Compiling"), first.stdout, second.output) == (1, "", "")


def test_another_process_compiles_alongside_only_if_this_one_must(run, tmp_path, monkeypatch):
    monkeypatch.setenv("WARMER_THREADS", "2")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "other.py").write_text("open(__file__ + '.log', 'a').write('ran')")
    for _ in range(2):
        with jit.meanwhile("other"):
            run(5)
    assert (tmp_path / "other.py.log").read_text() == "ran"


def test_the_rehearsal_runs():
    from warmer.analysis.blending import _move_towards
    from warmer.analysis.rehearsal import rehearse

    rehearse()
    assert any(types[0].dtype == numba.float32 for types in _move_towards.signatures)


@pytest.mark.parametrize("kind", ["kernel", "helper"])
def test_an_edit_to_a_function_in_another_file_is_noticed(tmp_path, monkeypatch, kind):
    def load(name, source):
        (path := tmp_path / f"{name}.py").write_text(source)
        monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
        module.__file__ = str(path)
        exec(compile(source, path, "exec"), vars(module))
        return module

    for answer in 1, 22:
        load("inner", f"from warmer import jit\n@jit.{kind}\ndef f(): return {answer}")
        outer = load("outer", "from inner import f, jit\n@jit.kernel\ndef g(): return f()")
        assert outer.g() == answer


def test_cached_kernels_run_without_importing_the_compiler():
    code = (
        "import sys, numpy, warmer; print(warmer.diffuse(numpy.eye(9), contrast=1).sum().round(),"
        "'numba.np.arraymath' in sys.modules)"
    )
    outputs = [subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2)]
    assert outputs[1].split() == ["9.0", "False"]
