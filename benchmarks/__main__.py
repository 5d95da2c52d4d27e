"""Measure the rows whose names match, and update them in reports/benchmark.{json,md}."""

import json
import os
import platform
import re
import sys
from contextlib import suppress
from datetime import UTC, datetime
from fnmatch import fnmatch
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import click

from .harness import OURS, all_rows, measure

LIBRARIES = (
    *("numpy", "scipy", "numba", "scikit-learn", "scikit-learn-intelex"),
    *("csaps", "himalaya", "pygam", "sympy"),
)


@click.command(help=__doc__)
@click.argument("patterns", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="Name the rows and stop.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(__file__).parents[1] / "reports",
)
def main(patterns: tuple[str, ...], only_list: bool, output: Path) -> None:
    rows = all_rows()
    chosen = [name for name in rows if any(fnmatch(name, f"*{p}*") for p in patterns or ("",))]
    if not chosen:
        raise click.UsageError("No row matches. --list names them.")
    if only_list:
        click.echo("\n".join(chosen))
        return
    path = output / "benchmark.json"
    stored = json.loads(path.read_text("utf-8"))["rows"] if path.exists() else []
    results = {result["name"]: result for result in stored}
    output.mkdir(parents=True, exist_ok=True)
    for name in chosen:
        results[name] = measure(*rows[name]) | {"machine": _machine()}
        click.echo("\n".join(_lines(results[name])))
        current = [results[name] for name in rows if name in results]
        path.write_text(json.dumps({"schema": 1, "rows": current}, indent=1) + "\n", "utf-8")
        path.with_suffix(".md").write_text(_markdown(current), "utf-8")
    sys.exit(any(results[name].get("missed") for name in chosen))


def _machine() -> str:
    processor, versions = platform.machine(), [f"Python {platform.python_version()}"]
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions.append(f"{library} {version(library)}")
    return f"{datetime.now(UTC):%Y-%m-%d}, {processor}, {os.cpu_count()} cores; " + ", ".join(
        versions
    )


def _markdown(results: list[dict[str, Any]]) -> str:
    machines = sorted({result["machine"] for result in results})
    missed = [result["name"] for result in results if result.get("missed")]
    lines = [
        "# Benchmark",
        "",
        "Written by `make benchmark`; [the method](../docs/speed.md). A speed-up is the peer's "
        "time over ours.",
        "",
        *(f"- {machine}" for machine in machines),
        f"- Rows that miss a target: {', '.join(missed) or 'none'}",
        "",
        "| Row | Solver | Time | Peak memory | Error | Speed-up | Target |",
        "| --- | --- | ---: | ---: | ---: | ---: | --- |",
        *(line for result in results for line in _lines(result)),
    ]
    return "\n".join(lines) + "\n"


def _lines(result: dict[str, Any]) -> list[str]:
    lines = []
    for name, entry in result.get("contenders", {"": result}).items():
        if "seconds" in entry:
            cells = _figures(entry, result["measure"] if name == OURS else "")
        else:
            state = "skipped" if "skipped" in entry else "failed"
            reason = " ".join(entry[state].replace("|", "/").split())[:160]
            cells = ["", "", "", "", f"{state}: {reason}"]
        if name == OURS and "seconds" in entry:
            cells[-1] = f"**missed** {'; '.join(result['missed'])}" if result["missed"] else "met"
        lines.append("| " + " | ".join(["" if lines else result["name"], name, *cells]) + " |")
    return lines


def _figures(entry: dict[str, Any], measure: str) -> list[str]:
    seconds, peak, error = entry["seconds"], entry["peak_bytes"], entry["error"]
    return [
        f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms",
        "" if peak is None else f"{peak / 1e6:,.1f} MB",
        "" if error is None else f"{measure} {error:.2g}".strip(),
        f"{entry['speedup']:.1f}×" if "speedup" in entry else "",
        f"{entry['target']:g}×" if entry.get("target") else "",
    ]


if __name__ == "__main__":
    main()
