"""Turn the MIR of any step into an object file, with only the passes that cannot be left out.

`-start-after` would run the later optional passes too, and one of those may be the guilty one. Which passes are still
due is read from the code itself, so the step may come from any pipeline.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from mirviz.execute.compilers import Llc
from mirviz.execute.mir_text import MirText, has_virtual_registers
from mirviz.execute.outcome import NotRunnableError
from mirviz.execute.processors import processor_code
from mirviz.targets import Target, all_quirks, emulated_titles, load

#: Markers that only optional passes, a debugger or an unwinder need.
_MARKERS = re.compile(
    r"^ +(?:frame-(?:setup|destroy) )?(?:LIFETIME_START|LIFETIME_END|CFI_INSTRUCTION|DBG_\w+)\b.*\n", re.MULTILINE
)
_GENERIC = re.compile(r"^ +(?:[^\"\n]* = )?(?:[a-z-]+ )*G_[A-Z]", re.MULTILINE)
_HAS_FRAME = re.compile(
    r"\bframe-(?:setup|destroy) |stackSize: +[1-9]|isCalleeSavedInfoValid: +true|callee-saved-register: '\$"
)
_CALL_SITES = re.compile(r"^callSites:.*\n(?: .*\n)*", re.MULTILINE)
_UNDEF_USE = re.compile(r" = .*\bundef %")
_TIED_UNDEF = re.compile(r"^( +)[^=\n]*?((%\d+)(?::\w+)?)(?:, [^=\n]*)? = .*\bundef \3\b(?!\.).*", re.MULTILINE)
#: The passes for which the code does not always show whether they have run.
_RUN_ONCE = {
    "finalize-isel",
    "unreachable-mbb-elimination",
    "twoaddressinstruction",
    "prologepilog",
    "postrapseudos",
}


@dataclass(frozen=True)
class Finished:
    #: An object file.
    data: bytes
    #: The passes that made it from the step. A fault in one of these shows in the result too.
    passes: tuple[str, ...]
    #: The code that those passes left.
    mir: str


def finish(mir: str, llc: Llc, names: Collection[str] | None = None, done: Collection[str] = ()) -> Finished:
    """Finish the named functions, or all. The object file only refers to the others.

    `done` names passes that are known to have run. A faulty pass that ran twice might undo its own mistake.
    """
    step = MirText(mir).only(names)
    code = "".join(step.functions.values())
    if not is_selected(code):
        raise NotRunnableError("its instructions have not been selected yet")
    llc = llc.for_target
    if re.search(r"kind: +label-difference32", code) and not llc.has_flag("relocation-model=.*"):
        llc = Llc(llc.path, (*llc.flags, "-relocation-model=pic"))  # such jump tables exist only then
    target, known = finishing_target(llc, step.triple), _pipeline(llc, step.triple)
    processor, facts = processor_code(target), target.quirks.finishing
    over = {*_RUN_ONCE, *facts.expand_pseudos}.intersection(done)
    passes = tuple(name for name in _due(code, target) if name in known and name not in over)

    def runnable(function: str) -> str:
        return _MARKERS.sub("", _CALL_SITES.sub("", processor.runnable(function)))

    text = step.with_functions(runnable).text
    split = passes.index("regallocfast") if "regallocfast" in passes and _UNDEF_USE.search(code) else 0
    for stage in filter(None, (passes[:split], passes[split:])):
        if stage[0] == "regallocfast":
            text = _TIED_UNDEF.sub(_with_definition, text)
        text = llc.output(text, "-x=mir", f"-run-pass={','.join(stage)}").decode(errors="surrogateescape")
        text = MirText(text).only(step.functions).with_functions(runnable).text
    # llc verifies what it reads, and the finishing passes do not always leave the live-in lists exact.
    text = re.sub(r"(?m)^tracksRegLiveness: +true", "tracksRegLiveness: false", text)
    final = processor.final_passes(code, step.ir)
    data = llc.output(text, "-x=mir", "-O1" if final else "-O0", f"-start-before={facts.emit_from}", "-filetype=obj")
    return Finished(data, (*passes, *final), text)


def is_selected(code: str) -> bool:
    return not (_GENERIC.search(code) or re.search(r"failedISel: +true", code))


def has_frame(code: str) -> bool:
    """Tell whether the code shows that frame lowering has run. A function may need no frame."""
    return _HAS_FRAME.search(code) is not None


def stage_of(code: str) -> tuple[bool, ...]:
    """Return how far a function has come. Only functions at one stage need the same passes to be finished."""
    return has_virtual_registers(code), _is_ssa(code), has_frame(code)


def _is_ssa(code: str) -> bool:
    return re.search(r"isSSA: +false", code) is None


def _with_definition(found: re.Match[str]) -> str:
    """Define the register of a tied `undef` use, to which `regallocfast` may give another register than to the def."""
    instruction = re.sub(rf"\bundef ({found[3]})\b(?!\.)", r"\1", found[0])
    return f"{found[1]}{found[2]} = IMPLICIT_DEF\n{instruction}"


def _due(code: str, target: Target) -> Iterator[str]:
    """Yield the passes that the code still needs, under their names in every release."""
    facts = target.quirks.finishing
    if has_virtual_registers(code):
        if _is_ssa(code):
            yield "finalize-isel"
        if re.search(rf"= COPY (?:killed )?{re.escape(str(target.flags_register))}", code):
            yield target.quirks.passes.lowers_flag_copies
        yield "unreachable-mbb-elimination"
        if re.search(r"= PHI\b", code):
            yield "phi-node-elimination"
        yield from ("twoaddressinstruction", "regallocfast")
    yield from _due_if(facts.before_frame, code)
    if not has_frame(code):
        yield "prologepilog"
    yield from ("postrapseudos", *facts.expand_pseudos, *_due_if(facts.last, code))


def _due_if(rules: Mapping[str, Sequence[str]], code: str) -> list[str]:
    return [name for pattern, names in rules.items() if re.search(pattern, code) for name in names]


@cache
def _pipeline(llc: Llc, triple: str) -> frozenset[str]:
    listed = llc.log(f'target triple = "{triple}"' if triple else "", "-O0", "-debug-pass=Arguments")
    return frozenset(re.findall(r" -([\w-]+)", listed)) | {"unreachable-mbb-elimination"}


def finishing_target(llc: Llc, triple: str) -> Target:
    """Return a target that is finished like the one for which an llc compiles, given the triple that the IR states."""
    passes = _pipeline(llc.for_target, triple)
    for name, quirks in all_quirks().items():
        if not passes.isdisjoint(quirks.finishing.expand_pseudos) and load(name).known:
            return load(name)
    raise NotRunnableError(f"only code for {emulated_titles()} can be run")
