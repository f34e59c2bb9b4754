"""Timing an algorithm by each route, timing its peers, and printing the comparison."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))

from standalone import ROOT, profile_with_plugin, qgis_process, start_qgis

WORK = ROOT / "build" / "benchmarks"
BENCHMARKS: dict[str, Callable[[], None]] = {}
LONG: set[str] = set()
REPEATS = 3
AVX2_ALONE = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float | None = None


def benchmark(function: Callable[[], None]) -> Callable[[], None]:
    BENCHMARKS[function.__name__] = function
    return function


def long_benchmark(function: Callable[[], None]) -> Callable[[], None]:
    """Runs only when it is named."""
    LONG.add(function.__name__)
    return benchmark(function)


def main(words: Sequence[str]) -> None:
    names, avx2 = [word for word in words if word != "--avx2"], "--avx2" in words
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No benchmark {', '.join(unknown)}. There are: {' '.join(BENCHMARKS)}")
    WORK.mkdir(parents=True, exist_ok=True)
    if avx2:
        # numpy has read its variable already, so the run starts again.
        os.execve(sys.executable, [sys.executable, sys.argv[0], *names], {**os.environ, **AVX2_ALONE})
    start_qgis()
    from qgis.core import Qgis

    print(
        f"QGIS {Qgis.version()}, {os.cpu_count()} cores, {os.environ.get('NUMBA_CPU_NAME') or platform.machine()}. "
        f"Seconds; ours are the best of {REPEATS}."
    )
    for name in names or [name for name in BENCHMARKS if name not in LONG]:
        BENCHMARKS[name]()


def run(algorithm: str, **parameters: Any) -> dict[str, Any]:
    import processing

    return processing.run(algorithm if ":" in algorithm else f"swardmap:{algorithm}", plain(parameters))


def plain(parameters: Mapping[str, Any]) -> dict[str, Any]:
    def text(value: Any) -> Any:
        return list(map(text, value)) if isinstance(value, list) else str(value) if isinstance(value, Path) else value

    return {name: text(value) for name, value in parameters.items()}


def best(work: Callable[[], object], repeats: int = REPEATS) -> Timing:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return Timing(min(seconds))


def program(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Timing:
    """Without an environment, a system program that must not see this one's libraries."""
    system = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(WORK), "LANG": "C.UTF-8"}
    # A child of this large process would inherit its peak memory, so a small one stands between.
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    words = [sys.executable, "-c", measure, *map(str, command)]
    done = subprocess.run(words, cwd=WORK, env=environment or system, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-3000:]}")
    return Timing(*map(float, done.stdout.split()))


def peer(*command: object) -> Timing | None:
    return program(command) if shutil.which(str(command[0]), path="/usr/local/bin:/usr/bin:/bin") else None


def batch_command(algorithm: str, parameters: Mapping[str, Any]) -> list[str]:
    words = [
        f"{name}={item}"
        for name, value in parameters.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    return [qgis_process(), "run", algorithm if ":" in algorithm else f"swardmap:{algorithm}", "--", *words]


def in_batch(algorithm: str, parameters: Mapping[str, Any], repeats: int = REPEATS) -> Timing:
    timings = [
        program(batch_command(algorithm, parameters), profile_with_plugin(WORK / "profile")) for _ in range(repeats)
    ]
    return min(timings, key=lambda timing: timing.seconds)


def in_model(algorithm: str, parameters: Mapping[str, Any], repeats: int = REPEATS) -> Timing:
    import processing
    from qgis import core as q

    model, child = q.QgsProcessingModelAlgorithm("timed"), q.QgsProcessingModelChildAlgorithm(f"swardmap:{algorithm}")
    child.setChildId("step")
    outputs, finals = {}, {}
    for name, value in plain(parameters).items():
        if child.algorithm().parameterDefinition(name).isDestination():
            finals[name] = q.QgsProcessingModelOutput(name, name)
            finals[name].setChildOutputName(name)
            outputs[name] = value
        else:
            child.addParameterSources(name, [q.QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    child.setModelOutputs(finals)
    model.addChildAlgorithm(child)
    places = {output.name(): outputs[output.description()] for output in model.destinationParameterDefinitions()}
    return best(lambda: processing.run(model, places), repeats)


def compare(
    title: str,
    algorithm: str,
    parameters: Mapping[str, Any],
    peers: Mapping[str, Timing | None],
    repeats: int = REPEATS,
) -> None:
    """Ours by all three routes, each against the fastest peer."""
    show(title, by_each_route(algorithm, parameters, repeats), peers)


def by_each_route(algorithm: str, parameters: Mapping[str, Any], repeats: int = REPEATS) -> dict[str, Timing]:
    return {
        "processing.run": best(lambda: run(algorithm, **parameters), max(repeats, 2)),
        "in a model": in_model(algorithm, parameters, repeats),
        "qgis_process": in_batch(algorithm, parameters, repeats),
    }


def show(title: str, ours: Mapping[str, Timing], peers: Mapping[str, Timing | None]) -> None:
    print(f"\n{title}")
    fastest = min((timing.seconds for timing in peers.values() if timing), default=None)
    for name, timing in {**peers, **ours}.items():
        if timing is None:
            print(f"  {name:<44} not installed")
            continue
        ratio = f"{fastest / timing.seconds:6.1f}×" if fastest and name in ours else " " * 7
        memory = f"{timing.peak_mb:7.0f} MB" if timing.peak_mb else ""
        print(f"  {name:<44}{timing.seconds:8.2f} s {ratio} {memory}", flush=True)
