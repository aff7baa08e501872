"""Checks that each C++ block in a Markdown page is quoted from a source file under examples/.

The clang-tidy check fails on a source that no target compiles, and CI builds every target.
"""

import re
from pathlib import Path

CPP_BLOCK = re.compile(r"^ *```(?:cpp|c\+\+)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def unindented(code: str) -> str:
    """The lines, stripped, with a line break at each end so that only whole lines match."""
    return "\n" + "".join(line.strip() + "\n" for line in code.strip().splitlines())


def check(pages: list[Path]) -> bool:
    sources = [file for file in Path("examples").rglob("*") if file.suffix in (".cc", ".h")]
    examples = [unindented(source.read_text()) for source in sources]
    clean = True
    for page in pages:
        text = page.read_text()
        for block in CPP_BLOCK.finditer(text):
            if not any(unindented(block[1]) in example for example in examples):
                line = text.count("\n", 0, block.start()) + 1
                print(f"{page}:{line}: no source file under examples/ has this block")
                clean = False
    return clean
