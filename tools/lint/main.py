"""`./dev lint [FILE...]`: runs each checker on the files of its kind. A warning is an error."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import doc_samples
import tidy

Checker = Callable[[list[Path]], bool]


def command(*words: str) -> Checker:
    return lambda files: subprocess.run([*words, *files], check=False).returncode == 0


def checkers() -> list[tuple[str, tuple[str, ...], Checker]]:
    """Each checker's name, the patterns of its files, and how to run it."""
    cpp = ("*.cc", "*.c", "*.h")
    starlark = ("*.bazel", "*.bzl", "WORKSPACE")
    warnings = "-warnings=-native-cc-info"  # Debian's rules_cc has no CcInfo to load.
    buildifier = (os.environ["BUILDIFIER"], "-mode=check", "-lint=warn", warnings)
    mypy = ("mypy", "--strict", "--no-error-summary", "--cache-dir=.cache/mypy")
    return [
        ("clang-format", cpp, command("clang-format-19", "--dry-run", "--Werror")),
        ("buildifier", starlark, command(*buildifier)),
        ("shellcheck", ("*.sh", "dev", ".ci/run"), command("shellcheck", "--external-sources")),
        ("flake8", ("*.py",), command("flake8", "--max-line-length=100")),
        ("mypy", ("*.py",), command(*mypy)),
        ("samples in docs", ("*.md",), doc_samples.check),
        ("clang-tidy", cpp, tidy.check),
    ]


def files_under(paths: list[str]) -> list[Path]:
    """What git tracks there, or would. No path means the whole repository."""
    for path in paths:
        if not Path(path).exists() or not Path(path).is_relative_to(Path.cwd()):
            sys.exit(f"lint: the repository has no {path}")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.check_output(listing, text=True).split("\0")
    return sorted({Path(name) for name in names if Path(name).is_file()})


def main(paths: list[str]) -> int:
    files = files_under(paths)
    results = []
    for name, patterns, checker in checkers():
        chosen = [file for file in files if any(map(file.match, patterns))]
        if chosen:
            start = time.monotonic()
            results.append(checker(chosen))
            verdict = "passed" if results[-1] else "FAILED"
            seconds = time.monotonic() - start
            print(f"{name}: {verdict} ({len(chosen)} files, {seconds:.0f} s)", flush=True)
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
