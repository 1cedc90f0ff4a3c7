"""Measures how many real command lines the shell reader takes for unknown.

cargo build --example read_commands
python3 tests/python/false_alarms.py target/debug/examples/read_commands FOLDER...

It takes the `scripts` of each package.json below the folders, and the lines of the shell blocks in
each Markdown file and each Python package's description, if `bash -n` accepts them. Nothing is run.
With --list, it prints the unknown ones.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

SHELL_BLOCK = re.compile(
    r"^ *``` ?(sh|bash|shell|zsh|console|shell-session)\n(.*?)^ *```",
    re.MULTILINE | re.DOTALL,
)
VARIABLE = re.compile(r"\$[\w{(@*]|`")


def scripts(path: Path) -> Iterator[str]:
    try:
        found = json.loads(path.read_text()).get("scripts", {})
    except ValueError:
        return
    yield from (script for script in found.values() if isinstance(script, str))


def documented(path: Path) -> Iterator[str]:
    for language, block in SHELL_BLOCK.findall(path.read_text(errors="replace")):
        lines = [line.strip() for line in block.replace("\\\n", " ").splitlines()]
        prompted = [line[2:] for line in lines if line.startswith(("$ ", "% "))]
        # Where there are prompts, the other lines are output.
        if prompted or language in ("console", "shell-session"):
            lines = prompted
        yield from (line for line in lines if line and not line.startswith("#"))


def is_command(line: str) -> bool:
    """A shell block also holds output, code in other languages, and parts of longer commands."""
    checked = subprocess.run(
        ["bash", "-n"], input=line, text=True, capture_output=True, check=False
    )
    return checked.returncode == 0


def commands(folders: list[str]) -> list[str]:
    found: set[str] = set()
    for path in (
        path for folder in folders for path in Path(folder).rglob("*") if path.is_file()
    ):
        if path.name == "package.json":
            found.update(scripts(path))
        elif path.suffix == ".md" or path.name == "METADATA":
            found.update(documented(path))
    return sorted(
        command for command in found if command.strip() and is_command(command)
    )


def reasons_of(reader: str, lines: list[str]) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as empty:
        text = "".join(f"{line}\0" for line in lines)
        output = subprocess.check_output(
            [Path(reader).resolve()], input=text, text=True, cwd=empty
        )
    return [row.split("\t")[1:] for row in output.split("\n")[:-1]]


def kind(reason: str) -> str:
    """The reason without the program, option or variable that it names."""
    reason = re.sub(
        r"^(the option|the command|it sets|a path is used after) .*", r"\1 …", reason
    )
    return re.sub(r"^.* (is given code|uses files|has more operands)", r"… \1", reason)


def main() -> None:
    reader, *folders = (word for word in sys.argv[1:] if word != "--list")
    lines = commands(folders)
    read = list(zip(lines, reasons_of(reader, lines), strict=True))
    plain = [(line, reasons) for line, reasons in read if not VARIABLE.search(line)]
    for name, rows in (("all", read), ("with no variable or substitution", plain)):
        unknown = sum(1 for _, reasons in rows if reasons)
        print(
            f"{name}: {unknown} of {len(rows)} are unknown ({unknown / len(rows):.1%})"
        )
    for reason, count in Counter(
        kind(reasons[0]) for _, reasons in plain if reasons
    ).most_common():
        print(f"{count:5} {reason}")
    if "--list" in sys.argv:
        for line, reasons in sorted(plain, key=lambda row: row[1]):
            if reasons:
                print(f"{reasons[0]}\t{line!r}")


if __name__ == "__main__":
    main()
