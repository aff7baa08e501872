"""Asks Bazel how each source is compiled, and clang which files it includes. Compiles nothing."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

QUIET = ["--noshow_progress", "--ui_event_filters=-info,-warning", "--keep_going"]
GCC_ONLY = {"-fno-canonical-system-headers"}


@dataclass
class Unit:
    """A translation unit."""

    source: Path
    target: str
    arguments: list[str]


def bazel(*arguments: str) -> str:
    # A broken package must not stop the lint of others. Its own files will have no unit.
    return subprocess.run(["./dev", *arguments], stdout=subprocess.PIPE, text=True).stdout


@cache
def output_base() -> str:
    return bazel("info", *QUIET, "output_base").strip()


def all_units() -> dict[Path, Unit]:
    query = ["aquery", *QUIET, "--output=jsonproto", "--noinclude_artifacts"]
    graph = json.loads(bazel(*query, 'mnemonic("CppCompile", //...)') or "{}")
    labels = {target["id"]: target["label"] for target in graph.get("targets", [])}
    clang = str(shutil.which("clang-22"))
    units = {}
    for action in graph.get("actions", []):
        flags = [flag for flag in action["arguments"][1:] if flag not in GCC_ONLY]
        # Bazel's paths are relative to its execution root, whose links change with each build.
        flags = [f"{output_base()}/{f}" if f.startswith("external/") else f for f in flags]
        source = Path(flags[flags.index("-c") + 1])
        arguments = [clang, *flags, "-Wno-unknown-warning-option"]
        units[source] = Unit(source, labels[action["targetId"]], arguments)
    return units


def write_database(units: list[Unit], file: Path) -> None:
    entries = [
        {"directory": os.getcwd(), "file": str(unit.source), "arguments": unit.arguments}
        for unit in units
    ]
    file.write_text(json.dumps(entries, indent=1))


def included_files(units: list[Unit]) -> dict[Path, list[Path]]:
    """For each source that can be preprocessed: itself and all that it includes."""
    targets = sorted({unit.target for unit in units})
    headers_only = "--output_groups=compilation_prerequisites_INTERNAL_"
    bazel("build", *QUIET, "--show_result=0", headers_only, *targets)
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "compile_commands.json")
        write_database(units, database)
        scan = ["clang-scan-deps-22", "--format=make", f"--compilation-database={database}"]
        rules = subprocess.run(scan, capture_output=True, text=True).stdout
    found = {}
    for rule in rules.replace("\\\n", "").replace("\\ ", "\0").splitlines():
        files = [Path(name.replace("\0", " ")) for name in rule.split()[1:]]
        found[Path(os.path.relpath(files[0]))] = files
    return found
