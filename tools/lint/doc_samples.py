"""Checks that each block of code in a Markdown page is quoted from a file that CI builds or reads.

The clang-tidy check fails on a source that no target compiles, and CI builds every target.
"""

import re
from functools import cache
from pathlib import Path

BLOCK = re.compile(r"^ *```(\S*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
NOT_CODE = {"mermaid", "sh", "text"}  # Diagrams, commands to type, and their output.
SOURCES = {
    "cmake": ["tests/packaging/consumer/**/CMakeLists.txt"],
    "cpp": ["examples/**/*.cc", "examples/**/*.h"],
    "ini": ["examples/**/*.ini"],
    "promql": ["observability/tests/*.yml"],
    "qmake": ["tests/packaging/consumer/*.pro"],
    "starlark": ["tests/packaging/consumer/workspace/*.in"],
    "toml": ["examples/**/*.toml"],
}


def unindented(code: str) -> str:
    """The lines, stripped, with a line break at each end so that only whole lines match."""
    return "\n" + "".join(line.strip() + "\n" for line in code.strip().splitlines())


@cache
def sources_in(language: str) -> list[str]:
    files = [file for pattern in SOURCES[language] for file in Path().glob(pattern)]
    return [unindented(file.read_text()) for file in files]


def problem_with(language: str, code: str) -> str | None:
    if language in NOT_CODE:
        return None
    if language not in SOURCES:
        return f"mark this block as one of: {', '.join(sorted(NOT_CODE | SOURCES.keys()))}"
    if any(unindented(code) in source for source in sources_in(language)):
        return None
    return f"this block is not in {' or '.join(SOURCES[language])}"


def check(pages: list[Path]) -> bool:
    clean = True
    for page in pages:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            if problem := problem_with(block[1], block[2]):
                line = text.count("\n", 0, block.start()) + 1
                print(f"{page}:{line}: {problem}")
                clean = False
    return clean
