"""Builds the sdist and the wheel, checks their contents, and runs each kind of install.

The git install takes the last commit. The builds share CARGO_TARGET_DIR (by default
target/dist-check), so the dependencies are compiled once. Everything else is temporary.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LEAKS = ("PYTHONPATH", "PYO3_PYTHON", "VIRTUAL_ENV")
ENVIRONMENT = {"CARGO_TARGET_DIR": str(ROOT / "target" / "dist-check")} | {
    name: value for name, value in os.environ.items() if name not in LEAKS
}


def run(*command: object, cwd: Path) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, env=ENVIRONMENT, check=True)


def fresh_python(place: Path, requirement: object) -> Path:
    """The interpreter of a new environment that holds the requirement."""
    # Always at one path, or cargo would build PyO3 again for each.
    venv.create(place / "venv", clear=True, with_pip=True)
    python = place / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    options = "--quiet", "--no-compile", "--disable-pip-version-check"
    run(python, "-m", "pip", "install", *options, requirement, cwd=place)
    return python


def tracked(*paths: str) -> set[str]:
    listing = subprocess.check_output(["git", "ls-files", *paths], cwd=ROOT, text=True)
    return set(listing.splitlines())


def compare(archive: Path, found: set[str], expected: set[str]) -> None:
    if found != expected:
        lacks, strays = sorted(expected - found), sorted(found - expected)
        sys.exit(f"{archive.name} lacks {lacks}, and should not hold {strays}")
    print(f"{archive.name}: {len(found)} files, {archive.stat().st_size / 1e6:.2f} MB", flush=True)


def check_sdist(path: Path) -> None:
    with tarfile.open(path) as archive:
        found = {each.name.partition("/")[2] for each in archive if each.isfile()}
    top = "Cargo.lock", "Cargo.toml", "LICENSE", "README.md", "pyproject.toml"
    compare(path, found, tracked("python", "rust", *top) | {"PKG-INFO"})


def check_wheel(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        found = set(archive.namelist())
    information = "-".join(path.name.split("-")[:2]) + ".dist-info"
    found -= {name for name in found if name.startswith(f"{information}/sboms/")}
    expected = {name.removeprefix("python/") for name in tracked("python")}
    expected |= {"bayesfast/_core.pyd" if os.name == "nt" else "bayesfast/_core.abi3.so"}
    records = "METADATA", "RECORD", "WHEEL", "licenses/LICENSE"
    compare(path, found, expected | {f"{information}/{name}" for name in records})


def main(place: Path) -> None:
    maturin = fresh_python(place, "maturin>=1.9.4,<2").with_name("maturin")
    run(maturin, "sdist", "--out", place, cwd=ROOT)
    (sdist,) = place.glob("*.tar.gz")
    check_sdist(sdist)
    # Cargo goes by file times, so it would take an earlier run's build of a clone for this one.
    run("cargo", "clean", "--release", "-p", "bayesfast-core", "-p", "bayesfast-bindings", cwd=ROOT)
    run(maturin, "build", "--quiet", "--release", "--locked", "--out", place, cwd=ROOT)
    (wheel,) = place.glob("*.whl")
    check_wheel(wheel)
    for source in (wheel, sdist, f"git+{ROOT.as_uri()}"):
        print(f"Installing {source}", flush=True)
        run(fresh_python(place, source), "-I", Path(__file__).with_name("main_job.py"), cwd=place)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bayesfast-dist-") as directory:
        main(Path(directory))
