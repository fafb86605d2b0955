"""Plant each weakness in a copy of the source, and fail unless a test then fails. Arguments pick some by name.

The fixed vectors are left out, since they notice any change at all. A weakness counts as caught only by a test that
passes without it, and only by a failed assertion, so neither a crash nor a hang will do.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from weaknesses import WEAKNESSES

ROOT = Path(__file__).parents[2]
SOURCES = ("comine", "party", "coordinator", "tests")
ASSERTIONS = ("assert", "AssertionError", "Failed: DID NOT RAISE")
SECONDS = 300


def failures(copy, tests, *flags):
    """The message of each test that fails, by its name."""
    report = copy / "report.xml"
    command = [sys.executable, "-m", "pytest", f"--junitxml={report}", *flags, *(f"tests/{each}" for each in tests)]
    environment = os.environ | {"PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run(command, cwd=copy, env=environment, capture_output=True, timeout=SECONDS, check=False)
    cases = ElementTree.parse(report).iter("testcase")
    return {case.get("name"): fault.get("message") for case in cases for fault in case if fault.tag != "skipped"}


def catcher(copy, weakness):
    """The name of a test that catches it, if there is one."""
    path = copy / "comine" / weakness.file
    source = path.read_text()
    path.write_text(source.replace(weakness.old, weakness.new))
    failed = failures(copy, [weakness.tests], "--exitfirst")
    if failed and not any(message.startswith(ASSERTIONS) for message in failed.values()):
        failed = failures(copy, [weakness.tests])
    path.write_text(source)
    return next((name for name, message in failed.items() if message.startswith(ASSERTIONS)), None)


def main(words):
    chosen = [each for each in WEAKNESSES if not words or any(word in each.name for word in words)]
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        shutil.copy(ROOT / "pyproject.toml", copy)
        for name in SOURCES:
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        if failed := failures(copy, sorted({each.tests for each in chosen})):
            return f"These fail with nothing planted: {', '.join(failed)}"
        missed = 0
        for weakness in chosen:
            test = catcher(copy, weakness)
            missed += test is None
            print(f"{weakness.name}: {test or 'MISSED'}", flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} weaknesses were caught.")
    return 1 if missed or not chosen else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
