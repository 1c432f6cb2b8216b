"""Write docs/reference.md from the commands' help and the public names' docstrings.

With ``--check``, only tell whether that page is up to date.
"""

import ast
import inspect
import re
import sys
import textwrap
from functools import cached_property
from pathlib import Path

import click

import warmer
from warmer.cli import main

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
HEAD = """# Reference

`tools/reference.py` writes this page from the code. Arguments after a `*` go by keyword.
"""


def commands():
    root = click.Context(main, info_name="warmer", terminal_width=100, max_content_width=100)
    for name, command in sorted(main.commands.items()):
        text = command.get_help(click.Context(command, root, name))
        yield f"### `warmer {name}`\n\n```text\n{text}\n```"


def names():
    for name in sorted(warmer.__all__, key=str.lower):
        thing = getattr(warmer, name)
        yield f"### `warmer.{name}`"
        yield from filter(None, [call(name, thing), prose(thing.__doc__)])
        if inspect.isclass(thing) and (lines := list(members(thing))):
            yield "\n".join(lines)


def call(name, thing):
    """How to call a function or a class, without the annotations. Results are not called."""
    maker = vars(thing).get("__init__") if inspect.isclass(thing) else thing
    if maker is None or (hasattr(thing, "__dataclass_fields__") and name != "Example"):
        return ""
    return "\n".join(
        textwrap.wrap(
            name + arguments(maker), 96, initial_indent=" " * 4, subsequent_indent=" " * 8
        )
    )


def arguments(function):
    signature = inspect.signature(function)
    kept = [
        p
        for p in signature.parameters.values()
        if p.name not in ("self", "cls") and p.name[0] != "_"
    ]
    bare = [p.replace(annotation=p.empty) for p in kept]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


def members(owner):
    """A line for each public field, property and method that warmer gives the class."""
    body = ast.parse(textwrap.dedent(inspect.getsource(owner))).body[0].body
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
            described = isinstance(following, ast.Expr) and f": {line(following.value.value)}"
            if described or "Attributes:" not in owner.__doc__:
                yield f"- `{node.target.id}`{described or ''}"
    bases = (base for base in owner.__mro__ if base.__module__.startswith("warmer"))
    for name, member in (pair for base in bases for pair in vars(base).items()):
        if name.startswith("_"):
            continue
        if isinstance(member, property | cached_property) and member.__doc__:
            yield f"- `{name}`: {line(member.__doc__)}"
        elif inspect.isroutine(member) and (method := getattr(owner, name)).__doc__:
            yield f"- `{name}{arguments(method)}`: {line(method.__doc__)}"


def prose(docstring):
    """A docstring as Markdown."""
    paragraphs = re.sub(r" ?::$", "", inspect.cleandoc(docstring), flags=re.MULTILINE).split("\n\n")
    return "\n\n".join(map(paragraph, paragraphs))


def paragraph(text):
    text = textwrap.dedent(text[9:]) if text.startswith("Example:\n") else text
    if text.startswith(">>>"):
        return f"```pycon\n{text}\n```"
    text = re.sub(r":\w+:`|``", "`", text)
    heading, _, entries = text.partition("\n")
    if heading in ("Args:", "Attributes:", "Returns:", "Raises:"):
        return re.sub(r"^    (\w[\w, ]*): ", r"- `\1`: ", entries, flags=re.MULTILINE)
    return text


def line(docstring):
    return " ".join(paragraph(inspect.cleandoc(docstring).split("\n\n>>>")[0]).split())


if __name__ == "__main__":
    page = "\n\n".join([HEAD.strip(), "## Commands", *commands(), "## Python", *names()]) + "\n"
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page, "utf-8")
    elif PAGE.read_text("utf-8") != page:
        sys.exit("docs/reference.md is out of date. Run: python tools/reference.py")
