"""Runs clang-tidy on every core, except on units that passed before with the same inputs."""

import hashlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from compile_commands import Unit, all_units, included_files, output_base, write_database

CLANG_TIDY = "clang-tidy-22"
PASSED = Path.home() / ".cache/lumapool/tidy"


@cache
def digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


@cache
def real_path(file: Path) -> Path:
    return file.resolve()


@cache
def tool_version() -> bytes:
    return subprocess.check_output([CLANG_TIDY, "--version"])


def command_for(source: Path) -> list[str]:
    # The static analyzer is slow on GoogleTest's macros, and the tests run under sanitizers.
    is_test = source.parts[0] == "tests" or source.stem.endswith("_test")
    checks = ["--checks=-clang-analyzer-*"] if is_test else []
    return [CLANG_TIDY, "-p", ".", "--quiet", *checks, str(source)]


def fingerprint(unit: Unit, inputs: list[Path]) -> str:
    configs = [folder / ".clang-tidy" for folder in unit.source.parents]
    options = repr(command_for(unit.source) + unit.arguments)
    state = hashlib.sha256(tool_version() + options.replace(output_base(), "").encode())
    for file in [*filter(Path.exists, configs), *inputs]:
        state.update(digest(file))
    return state.hexdigest()


def passes(unit: Unit, inputs: list[Path]) -> bool:
    record = PASSED / fingerprint(unit, inputs)
    if inputs and record.exists():
        return True
    command = command_for(unit.source)
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if run.returncode != 0:
        print(f"clang-tidy {unit.source}\n{run.stdout}", flush=True)
        return False
    record.touch()
    return True


def unit_for_header(header: Path, inputs: dict[Path, list[Path]], chosen: set[Path]) -> Path | None:
    """A source that includes the header: one that is linted anyway, or else the lightest."""
    wanted = real_path(header)
    users = [source for source, files in inputs.items() if wanted in map(real_path, files)]
    users.sort(key=lambda user: (user not in chosen, len(inputs[user])))
    return users[0] if users else None


def check(files: list[Path]) -> bool:
    units = all_units()
    write_database(list(units.values()), Path("compile_commands.json"))  # Editors use it too.
    chosen = {file for file in files if file in units}
    headers = [file for file in files if file.suffix == ".h"]
    inputs = included_files([units[source] for source in (units if headers else chosen)])

    orphans = [file for file in files if file not in units and file not in headers]
    for header in headers:
        if source := unit_for_header(header, inputs, chosen):
            chosen.add(source)
        else:
            orphans.append(header)
    for file in orphans:
        print(f"{file}: no target compiles it, or its target is manual or lacks a library")

    PASSED.mkdir(parents=True, exist_ok=True)
    heaviest_first = sorted(chosen, key=lambda source: -len(inputs.get(source, [])))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as cores:
        runs = [cores.submit(passes, units[each], inputs.get(each, [])) for each in heaviest_first]
    return all(run.result() for run in runs) and not orphans
