"""Trains and evaluates the lamp's contract and each overlay of it under one protocol, and prints a table."""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
Results = dict[str, dict[str, float]]

# Each joint's middle, and the amplitude and frequency in Hz of two swings about it.
DANCE = {
    "swivel": (0.0, 0.8, 0.25, 0.3, 0.875),
    "shoulder": (-0.3, 0.4, 0.375, 0.15, 1.0),
    "elbow": (1.2, 0.5, 0.5, 0.2, 1.125),
    "nod": (0.3, 0.5, 0.625, 0.3, 1.25),
}


def write_dance(path: Path, hz: int = 30, seconds: int = 8) -> None:
    """Writes a clip as motion capture would give it: poses alone, at a rate of its own."""
    lines = [",".join(["t,root_x,root_y,root_z,root_qw,root_qx,root_qy,root_qz", *DANCE])]
    for frame in range(seconds * hz + 1):
        t = frame / hz
        angles = (
            q + a * math.sin(math.tau * f * t) + b * math.sin(math.tau * g * t) for q, a, f, b, g in DANCE.values()
        )
        lines.append(",".join(f"{value:.6f}" for value in (t, 0, 0, 0.02, 1, 0, 0, 0, *angles)))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def prepare(lockstep: str, contract: Path, dance: Path, folder: Path) -> None:
    for arguments in (
        ["gen", contract, "--lang", "python", "--package", "policy", "-o", folder],
        ["motion", "resample", dance, "--contract", contract, "-o", folder / "clip.csv"],
    ):
        subprocess.run([lockstep, *map(str, arguments)], check=True, stdout=sys.stderr)


def train(folder: Path, seed: int, iterations: int) -> Results:
    run = folder / f"seed{seed}"
    script = [
        HERE / "train.py",
        HERE / "lamp.xml",
        folder / "clip.csv",
        run,
        "--seed",
        seed,
        "--iterations",
        iterations,
    ]
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    subprocess.run([sys.executable, *map(str, script)], check=True, stdout=sys.stderr, env=environment)
    results: Results = json.loads((run / "results.json").read_text(encoding="utf-8"))
    print(
        f"{run}: {results['untrained']['error_mm']:.1f} mm fell to {results['trained']['error_mm']:.1f}",
        file=sys.stderr,
    )
    return results


def row(name: str, runs: list[Results], driver: str) -> str:
    def spread(key: str) -> str:
        values = [run[driver][key] for run in runs]
        return f"{statistics.mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"

    return f"| {name} | {spread('error_mm')} | {spread('jitter_mrad')} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the packages, models and results")
    parser.add_argument("contracts", nargs="*", type=Path, help="unless given, lamp.cue and all in ablations/")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--iterations", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2, help="how many runs at once, on one core each")
    parser.add_argument("--lockstep", default="lockstep", help="the command's path")
    args = parser.parse_args()
    contracts = args.contracts or [HERE / "lamp.cue", *sorted(HERE.glob("ablations/*.cue"))]
    if args.folder.exists() or len({contract.stem for contract in contracts}) < len(contracts):
        parser.error("the folder must be new, and each contract's file needs a name of its own")

    args.folder.mkdir(parents=True)
    write_dance(args.folder / "dance.csv")
    for contract in contracts:
        prepare(args.lockstep, contract, args.folder / "dance.csv", args.folder / contract.stem)
    with ThreadPoolExecutor(args.jobs) as pool:
        started = {
            contract.stem: [
                pool.submit(train, args.folder / contract.stem, seed, args.iterations) for seed in range(args.seeds)
            ]
            for contract in contracts
        }
    runs = {name: [job.result() for job in jobs] for name, jobs in started.items()}
    print("| driver | tracking error, mm | target jitter, mrad |\n| --- | --- | --- |")
    for driver in ("hold_q0", "send_reference", "untrained"):
        print(row(driver, runs[contracts[0].stem], driver))
    for name, results in runs.items():
        print(row(name, results, "trained"))


if __name__ == "__main__":
    main()
