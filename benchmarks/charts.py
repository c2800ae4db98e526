"""Renders the Helm charts of each folder before and after k8sfix's fixes, and compares.

An object is right if it renders as it did, or as k8sfix fixes the rendered object on its own.
Nothing is written to the folders, and no dependency is fetched: a chart that lacks one is skipped.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any

from benchmarks.measuring import find_program, print_table, read_folder, write_folder
from rewriters import engine
from rewriters.apis.table import APIS
from rewriters.options import Options
from rewriters.repository.charts import chart_folders, folders_above
from rewriters.repository.file import object_nodes
from rewriters.text import parse

Manifest = dict[str, Any]


class Verdict(StrEnum):
    FIXED = "Fixed"
    LEFT = "Left"
    WRONG = "Wrong"
    RANDOM = "Differs in every render"
    UNCHANGED = "Current and unchanged"


class RenderError(Exception):
    pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--values", action="append", default=[], help="a file, for every chart")
    parser.add_argument("--set", action="append", default=[], help="as for `helm template`")
    args = parser.parse_args()
    helm = find_program("helm") or parser.error("helm is not installed")
    flags = [*(f"--values={path}" for path in args.values), *(f"--set={pair}" for pair in args.set)]
    tallies = [(folder, _measure(folder, helm, flags)) for folder in args.folders]
    columns = ["Charts", "Do not render", *Verdict]
    rows = [
        [folder.resolve().name, *(tally[name] for name in columns)] for folder, tally in tallies
    ]
    print_table(["Folder", *columns], rows)
    raise SystemExit(any(tally[Verdict.WRONG] for _, tally in tallies))


def render(helm: str, chart: Path, flags: Sequence[str] = ()) -> list[Manifest]:
    # A schema for the values may refer to a URL, so it is not read.
    command = [helm, "template", "sample", str(chart), "--include-crds", "--skip-schema-validation"]
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [*command, *flags], env={"HOME": home}, capture_output=True, text=True, check=False
        )
    if done.returncode:
        raise RenderError(done.stderr.strip().partition("\n")[0])
    return [node.data() for root in parse(done.stdout).documents for node in object_nodes(root)]


def judge(before: Manifest, after: Manifest, options: Options) -> Verdict:
    if after == before:
        api = APIS.get((before["apiVersion"], before["kind"]))
        return Verdict.LEFT if api and api.removed else Verdict.UNCHANGED
    fixed = engine.run({"object.json": json.dumps(before).encode()}, options).changed
    return Verdict.FIXED if [after] == [*map(json.loads, fixed.values())] else Verdict.WRONG


def _measure(folder: Path, helm: str, flags: Sequence[str]) -> Counter[str]:
    contents = read_folder(folder)
    result = engine.run(contents.files, contents.options)
    targets = {target.product: target.version for target in result.targets if not target.paths}
    options = Options(flag_targets=targets)
    charts = chart_folders(contents.files)
    tally: Counter[str] = Counter()
    for chart in sorted(name for name in charts if charts.isdisjoint(folders_above(name))):
        prefix = f"{chart}/".removeprefix("/")
        changed = {
            p.removeprefix(prefix): data
            for p, data in result.changed.items()
            if p.startswith(prefix)
        }
        tally["Charts"] += 1
        try:
            tally.update(_compare(helm, folder / chart, changed, flags, options))
        except RenderError as error:
            print(f"{folder / chart} does not render: {error}", flush=True)
            tally["Do not render"] += 1
    return tally


def _compare(
    helm: str, chart: Path, changed: dict[str, bytes], flags: Sequence[str], options: Options
) -> Iterator[Verdict]:
    before, again = render(helm, chart, flags), render(helm, chart, flags)
    with tempfile.TemporaryDirectory() as scratch:
        copy = write_folder(shutil.copytree(chart, Path(scratch, "chart"), symlinks=True), changed)
        try:
            rows = list(zip(before, again, render(helm, copy, flags), strict=True))
        except (RenderError, ValueError) as error:
            print(f"{chart} fails, or has other objects, after the fixes: {error}", flush=True)
            yield Verdict.WRONG
            return
    for old, repeat, new in rows:
        verdict = judge(old, new, options) if old == repeat else Verdict.RANDOM
        if verdict in (Verdict.WRONG, Verdict.LEFT):
            print(f"{chart}: {verdict}: {old['apiVersion']} {old['kind']}", flush=True)
        yield verdict


if __name__ == "__main__":
    main()
