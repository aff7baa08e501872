"""Ends `./dev test` with "N passed, N failed", counting test cases.

Usage: test_report.py BUILD_EVENTS_JSON BAZEL_EXIT_STATUS. With CI set, a skip is a failure.
"""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

Outcome = tuple[str, str]  # "passed", "failed" or "skipped", and the name of what did.


def outcome_of_case(case: ElementTree.Element) -> str:
    if any(child.tag in ("failure", "error") for child in case):
        return "failed"
    return "skipped" if case.get("result") in ("skipped", "suppressed") else "passed"


def read_report(uri: str) -> ElementTree.Element:
    # A failing test may print bytes that are not UTF-8.
    return ElementTree.fromstring(Path(unquote(urlparse(uri).path)).read_text(errors="replace"))


def outcomes_of_program(label: str, result: dict[str, Any]) -> list[Outcome]:
    outcomes = [
        (outcome_of_case(case), f"{label} {case.get('classname', '')}.{case.get('name')}")
        for output in result.get("testActionOutput", [])
        if output["name"] == "test.xml"
        for case in read_report(output["uri"]).iter("testcase")
    ]
    # A sanitizer can report after the last case has passed.
    if result["status"] != "PASSED" and all(outcome != "failed" for outcome, _ in outcomes):
        outcomes.append(("failed", label))
    return outcomes


def outcomes_of_run(events: Path) -> Iterator[Outcome]:
    for event in map(json.loads, events.read_text().splitlines()):
        if "testResult" in event:
            yield from outcomes_of_program(event["id"]["testResult"]["label"], event["testResult"])
        elif event.get("aborted", {}).get("reason") == "SKIPPED":
            for subject in event["id"].values():
                yield "skipped", f"{subject['label']}, which needs a library that is missing"


def main(events: str, bazel_status: str) -> int:
    outcomes = list(outcomes_of_run(Path(events)))
    if bazel_status != "0" and all(outcome != "failed" for outcome, _ in outcomes):
        outcomes.append(("failed", f"Bazel, with exit status {bazel_status}"))
    for outcome, name in outcomes:
        if outcome != "passed":
            print(f"{outcome}: {name}")
    counts = Counter(outcome for outcome, _ in outcomes)
    if os.environ.get("CI"):
        counts["failed"] += counts.pop("skipped", 0)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
