"""Write resources/llc_flags.tsv: the options of llc that may be taken from an opened file, and their values.

    python tools/generate_llc_flags.py --tests llvm/test/CodeGen llc-14 llc-16 llc-19 llc-22

The options come from each llc's `--help-hidden`, and from llvmlite's, which has those of a build with assertions.
LLVM's tests add the switches that no help lists. An option is kept only if its value is a truth value, a number, one
of a fixed set of words, or a list of LLVM's own names, and if neither its name nor its help speaks of a side effect.
"""

import argparse
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

OUTPUT = Path(__file__).parent.parent / "resources" / "llc_flags.tsv"
EMBEDDED_HELP = "import llvmlite.binding as b; b.initialize_all_targets(); b.set_option('llc', '--help-hidden')"

#: Words in the name of an option that reads or writes a file, loads code or opens a viewer, and the families of IR
#: passes whose options often do. llc runs none of those passes.
EFFECT_IN_NAME = re.compile(
    r"(?:^|-)(?:view\w*|dot|dotcfg|files?|filename|dir|plugin|interactive|crash|time-trace|save-stats|save-temps"
    r"|graphs|advisor|output|export|import|summary|replay|exec)(?:-|$)"
    r"|^(?:help|version|load$|o$|h$|I$|x$|polly|memprof|pgo|attributor|lto|thinlto|ml-|enable-ml|ctx-prof|sample-prof"
    r"|ir2vec|mir2vec|print-changed$|debug-counter|debugify-each|debugify-export)"
)
EFFECT_IN_HELP = re.compile(r"(?i)\b(?:view\w*|dot|graphviz|pop up|plugin|director(?:y|ies)|files?)\b")
#: The help of these speaks of a file, but it is llc's own input or output.
ABOUT_THE_OUTPUT = re.compile(
    r"filetype|binutils-version|asm-show-inst|dwarf-directory|mc-relax-all|incremental-linker-compatible|aarch64-mark-bti-property"
    r"|mips-mixed-16-32|ignore-xcoff-visibility|implicit-mapsyms|basic-block-address-map.*|fixup-allow-gcptr-in-csr"
)
#: Strings that LLVM looks up among its own names: of targets, features, passes, registers or rules.
NAMES = re.compile(
    r"mtriple|march|mcpu|mtune|mattr|target-abi|run-pass|(?:start|stop|print)-(?:before|after)|regalloc|misched"
    r"|debug-only|filter-passes|filter-print-funcs|reserve-regs-for-regalloc|\w+-(?:disable|only-enable)-rule"
    r"|binutils-version|break-anti-dependencies|amdgpu-sched-strategy|sve-tail-folding|x86-align-branch|trap-func"
    r"|expandvp-override-\w+-transform"
)
#: The options whose help does not tell their values.
KNOWN = {
    "O": {"0", "1", "2", "3"},
    "passes": {"<pipeline>"},
    "basic-block-sections": {"all", "labels", "none"},
    "pass-remarks-hotness-threshold": {"<number>", "auto"},
    "print-changed": {"<none>", "quiet"},
    **{f"pass-remarks{kind}": {"<pattern>"} for kind in ("", "-missed", "-analysis", "-filter")},
}
NUMBERS = ("int", "uint", "long", "ulong", "number", "N", "seed")
SWITCH = {"<none>", "<bool>"}

OPTION = re.compile(
    r"^ {2,6}--?(\w[\w.+-]*)(\[?[= ]<.*?>\]?)? +- ?(.*(?:\n {8,}.*)*)((?:\n {4}=.*(?:\n {8,}.*)*)*)", re.M
)


def options_in_help(text: str) -> Iterator[tuple[str, set[str]]]:
    """Yield each option with the values that it may have. The set is empty if the option is left out."""
    for name, value, description, choices in OPTION.findall(text):
        if EFFECT_IN_NAME.search(name) or (EFFECT_IN_HELP.search(description) and not ABOUT_THE_OUTPUT.fullmatch(name)):
            yield name, set()
        elif NAMES.fullmatch(name):
            yield name, {"<names>"}
        elif choices:
            yield name, set(re.findall(r"^ {4}=([\w.+-]+)", choices, re.M))
        elif not value:
            yield name, SWITCH
        else:
            yield name, {"<number>"} if value.strip("[=<>] ") in NUMBERS else set()


def switches_in_tests(folder: Path) -> Iterator[str]:
    for path in (path for path in folder.rglob("*") if path.suffix in (".ll", ".mir")):
        lines = "\n".join(re.findall(r"RUN:(.*)", path.read_text(errors="replace"))).replace("\\\n", " ")
        for command in re.findall(r"\bllc ([^|;&\n]*)", lines):
            yield from re.findall(r"(?<!\S)--?([a-z][\w-]+)(?:=(?:true|false|0|1))?(?= +[-<]| *$)", command)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("llc", nargs="+")
    parser.add_argument("--tests", type=Path, action="append", default=[], help="a folder of LLVM's tests")
    arguments = parser.parse_args()
    allowed: dict[str, set[str]] = defaultdict(set)
    left_out = set()
    for command in (*([llc, "--help-hidden"] for llc in arguments.llc), [sys.executable, "-c", EMBEDDED_HELP]):
        for name, values in options_in_help(subprocess.run(command, capture_output=True, text=True, check=True).stdout):
            allowed[name] |= values
            if not values:
                left_out.add(name)
    for name in {name for folder in arguments.tests for name in switches_in_tests(folder)} - allowed.keys():
        if not EFFECT_IN_NAME.search(name):
            allowed[name] = SWITCH
    table = {name: values for name, values in allowed.items() if name not in left_out} | KNOWN
    rows = (f"{name}\t{' '.join(sorted(values))}\n" for name, values in sorted(table.items()))
    OUTPUT.write_text(f"# Written by tools/{Path(__file__).name}. An option of llc, and its values.\n{''.join(rows)}")
    print(f"{len(table)} options are allowed, and {len(left_out - KNOWN.keys())} left out")


if __name__ == "__main__":
    main()
