"""Generate targets' tables from a build of LLVM, by compiling the shipped generator against it and running that."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mirviz.errors import MirvizError
from mirviz.processes import split_command
from mirviz.targets.hand_kept import hand_kept
from mirviz.targets.search_path import FORMAT, GENERATED_FILES, MANIFEST, SHIPPED, checksum, target_folders

_OLDEST_RELEASE = 13
_SECONDS = 900
_PROBE = {"triples": [], "cpu": "", "subtargets": [], "attributes": {}, "own_units": ""}


@dataclass
class _FolderPlan:
    """One folder to write: the `-march` names that share its tables, and the triples to probe."""

    backend: str
    marches: dict[str, str] = field(default_factory=dict)
    triples: list[str] = field(default_factory=list)


def generate(
    llvm_config: str, into: Path, names: Collection[str] = (), report: Callable[[str], None] = lambda _: None
) -> list[str]:
    """Write a folder for each target of the build, or for those named, and return their names.

    If any of them fails, nothing is written. Files of the user's own in those folders stay.
    """
    try:
        into.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as work, TemporaryDirectory(prefix=".new-", dir=into) as staged:
            report("Compiling the generator")
            generator = _compile(llvm_config, Path(work))
            probed = [triple for name in target_folders() for triple in _probe(name)["triples"]]
            listing = json.loads(_run([generator, "list", *probed], "the generator does not run"))
            plans = _chosen(_plans(listing["targets"]), names, llvm_config)
            for name, plan in plans.items():
                report(f"Generating {name}")
                _write(generator, Path(staged, name), plan, listing["llvm"])
            _install(Path(staged), into)
    except OSError as error:
        raise MirvizError(f"cannot be written: {error.strerror}", str(into)) from error
    return list(plans)


def _run(command: Sequence[str | Path], failure: str) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_SECONDS
        )
    except OSError as error:
        raise MirvizError(f"cannot be run: {error.strerror}", str(command[0])) from None
    except subprocess.TimeoutExpired:
        raise MirvizError(f"{failure}: it did not end in {_SECONDS // 60} minutes") from None
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        telling = [line for line in lines if re.search("error|undefined|cannot", line)] or lines
        raise MirvizError(f"{failure}: {telling[0][:400] if telling else f'exit status {done.returncode}'}")
    return done.stdout


def _compile(llvm_config: str, work: Path) -> Path:
    def ask(*options: str) -> list[str]:
        return _run([llvm_config, *options], f"`{llvm_config} {' '.join(options)}` failed").split()

    version = re.fullmatch(r"(\d+)\.\d\S*", " ".join(ask("--version")))
    if not version:
        raise MirvizError("is not llvm-config: it does not print a version of LLVM", llvm_config)
    if int(version[1]) < _OLDEST_RELEASE:
        raise MirvizError(f"is LLVM {version[0]}; the generator needs {_OLDEST_RELEASE} or later", llvm_config)
    flags = ask("--cxxflags")
    if not any(Path(flag[2:], "llvm/CodeGen/TargetInstrInfo.h").is_file() for flag in flags if flag.startswith("-I")):
        raise MirvizError(f"has no headers; install them (on Debian, llvm-{version[1]}-dev)", llvm_config)
    installed = ([name] for name in ("c++", "g++", "clang++") if shutil.which(name))
    if not (compiler := split_command(os.environ.get("CXX", "")) or next(installed, [])):
        raise MirvizError("no C++ compiler was found; install one, or name it in the variable CXX")
    standard = [] if any(re.fullmatch(r"-std=\w+\+\+2\w", flag) for flag in flags) else ["-std=c++17"]
    libraries = [*ask("--ldflags", "--libs", "--system-libs"), f"-Wl,-rpath,{' '.join(ask('--libdir'))}"]
    _run(
        [*compiler, *flags, *standard, "-w", SHIPPED / "generator.cpp", "-o", work / "generator", *libraries],
        f"the generator does not compile against LLVM {version[0]}",
    )
    return work / "generator"


def _probe(name: str) -> dict[str, Any]:
    return _PROBE | dict(hand_kept(name).get("probe", {}))


def _plans(registered: list[dict[str, Any]]) -> dict[str, _FolderPlan]:
    """Share out LLVM's `-march` names among folders.

    Names with one back end and one set of opcodes go together. They go to the folder whose hand-kept file probes them,
    or else to one named after the back end.
    """
    groups: dict[tuple[str, int], list[dict[str, Any]]] = {}
    for entry in sorted(registered, key=lambda entry: (len(entry["march"]), entry["march"])):
        groups.setdefault((entry["backend"], entry["opcodes"]), []).append(entry)
    plans: dict[str, _FolderPlan] = {}
    for (backend, _), group in groups.items():
        selected = {triple: entry["march"] for entry in group for triple in entry["triples"]}
        owners: dict[str, str] = {}
        for name in target_folders():
            if triples := [triple for triple in _probe(name)["triples"] if triple in selected]:
                plans[name] = _FolderPlan(backend, triples=triples)
                owners |= {selected[triple]: name for triple in triples}
        is_only = sum(other == backend for other, _ in groups) == 1
        usual = next(iter(owners.values()), re.sub(r"[^\w-]", "_", backend if is_only else group[0]["march"]).lower())
        plan = plans.setdefault(usual, _FolderPlan(backend))
        if not owners:
            widest_first = sorted((entry["architecture"] for entry in group), key=lambda word: "64" not in word)
            plan.triples = list(dict.fromkeys(widest_first))
        for entry in group:
            plans[owners.get(entry["march"], usual)].marches[entry["march"]] = entry["architecture"]
    return dict(sorted(plans.items()))


def _chosen(plans: dict[str, _FolderPlan], names: Collection[str], llvm_config: str) -> dict[str, _FolderPlan]:
    chosen = {} if names else plans
    for word in names:
        meant = (name for name, plan in plans.items() if word in (*plan.marches, *plan.marches.values()))
        if not (name := word if word in plans else next(meant, None)):
            raise MirvizError(f"has no target named {word}; it has {', '.join(plans)}", llvm_config)
        chosen[name] = plans[name]
    if not chosen:
        raise MirvizError("was built with no target", llvm_config)
    return chosen


def _write(generator: Path, folder: Path, plan: _FolderPlan, version: str) -> None:
    folder.mkdir()
    probe = json.dumps(_probe(folder.name) | {"triples": plan.triples})
    _run([generator, "write", folder, probe], f"the generator failed on {folder.name}, so nothing was written")
    manifest = {
        "format": FORMAT,
        "llvm": version,
        "backend": plan.backend,
        "marches": plan.marches,
        "architectures": sorted({triple.partition("-")[0] for triple in plan.triples} - set(plan.marches.values())),
        "checksums": {file.name: checksum(file.read_text("utf-8", "replace")) for file in sorted(folder.iterdir())},
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")


def _install(staged: Path, into: Path) -> None:
    """Move each new folder into place. If one cannot be, put back those that were there."""
    moves = list(_moves(staged, into))
    done: list[tuple[Path, Path]] = []
    try:
        for source, destination in moves:
            source.rename(destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.rename(source)
        raise


def _moves(staged: Path, into: Path) -> Iterator[tuple[Path, Path]]:
    for new in sorted(staged.iterdir()):
        place = into / new.name
        if place.is_dir():
            shutil.copytree(place, new, symlinks=True, ignore=lambda *_: GENERATED_FILES, dirs_exist_ok=True)
            yield place, staged / f".old-{new.name}"
        yield new, place
