"""Turn the MIR of any step into an object file, with only the passes that cannot be left out.

`-start-after` would run the later optional passes too, and one of those may be the guilty one. Which passes are still
due is read from the code itself, so the step may come from any pipeline.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache

from mirviz.execute.compilers import Llc
from mirviz.execute.mir_text import MirText
from mirviz.execute.outcome import NotRunnableError
from mirviz.execute.push_sequences import with_explicit_pushes

#: Markers that only optional passes, a debugger or an unwinder need.
_MARKERS = re.compile(
    r"^ +(?:frame-(?:setup|destroy) )?(?:LIFETIME_START|LIFETIME_END|CFI_INSTRUCTION|DBG_\w+)\b.*\n", re.MULTILINE
)
_VIRTUAL = re.compile(
    r"^ +(?!;|successors:)[^\"\n]*?%(?!(?:bb|stack|fixed-stack|ir|ir-block|const|jump-table|subreg)\.)\w", re.MULTILINE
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
    "x86-pseudo",
    "x86-expand-pseudo",
    "aarch64-expand-pseudo",
}
_X87 = re.compile(r"\$fp[0-7]\b|\brfp(?:32|64|80)\b")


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
        llc = Llc(llc.path, (*llc.flags, "-relocation-model=pic"))  # x86 has such jump tables only then
    known = _pipeline(llc, step.triple)
    passes = tuple(name for name in _due(code) if name in known and not (name in done and name in _RUN_ONCE))
    text = step.with_functions(_runnable).text
    split = passes.index("regallocfast") if "regallocfast" in passes and _UNDEF_USE.search(code) else 0
    for stage in filter(None, (passes[:split], passes[split:])):
        if stage[0] == "regallocfast":
            text = _TIED_UNDEF.sub(_with_definition, text)
        text = llc.output(text, "-x=mir", f"-run-pass={','.join(stage)}").decode(errors="surrogateescape")
        text = MirText(text).only(step.functions).with_functions(_runnable).text
    # llc verifies what it reads, and the finishing passes do not always leave the live-in lists exact.
    text = re.sub(r"(?m)^tracksRegLiveness: +true", "tracksRegLiveness: false", text)
    start = "branch-relaxation" if "aarch64-expand-pseudo" in known else "funclet-layout"
    level = "-O0"
    if "JumpTableDest" in code:
        # A .mir file lacks the size of AArch64's jump table entries. Only the pass that compresses them sets it again.
        if "INLINEASM" in code or "+force-32bit-jump-tables" in step.ir:
            raise NotRunnableError("llc cannot read back its jump tables")
        level, passes = "-O1", (*passes, "aarch64-jump-tables")
    return Finished(llc.output(text, "-x=mir", level, f"-start-before={start}", "-filetype=obj"), passes, text)


def is_selected(code: str) -> bool:
    return not (_GENERIC.search(code) or re.search(r"failedISel: +true", code))


def has_virtual_registers(code: str) -> bool:
    return _VIRTUAL.search(code) is not None


def has_frame(code: str) -> bool:
    """Tell whether the code shows that frame lowering has run. A function may need no frame."""
    return _HAS_FRAME.search(code) is not None


def _with_definition(found: re.Match[str]) -> str:
    """Define the register of a tied `undef` use, to which `regallocfast` may give another register than to the def."""
    instruction = re.sub(rf"\bundef ({found[3]})\b(?!\.)", r"\1", found[0])
    return f"{found[1]}{found[2]} = IMPLICIT_DEF\n{instruction}"


def _due(code: str) -> Iterator[str]:
    """Yield the passes that the code still needs, under their names for every target and release."""
    if has_virtual_registers(code):
        if "isSSA: false" not in re.sub(" +", " ", code):
            yield "finalize-isel"
        if re.search(r"= COPY (?:killed )?\$eflags", code):
            yield "x86-flags-copy-lowering"
        yield "unreachable-mbb-elimination"
        if re.search(r"= PHI\b", code):
            yield "phi-node-elimination"
        yield from ("twoaddressinstruction", "regallocfast")
    if _X87.search(code):
        yield from ("x86-codegen", "x86-fp-stackifier")
    if not has_frame(code):
        yield "prologepilog"
    yield from ("postrapseudos", "x86-pseudo", "x86-expand-pseudo", "aarch64-expand-pseudo")
    if "PAUTH_" in code or "sign-return-address" in code:
        yield "aarch64-ptrauth"


@cache
def _pipeline(llc: Llc, triple: str) -> frozenset[str]:
    listed = llc.log(f'target triple = "{triple}"' if triple else "", "-O0", "-debug-pass=Arguments")
    names = frozenset(re.findall(r" -([\w-]+)", listed)) | {"unreachable-mbb-elimination"}
    if names.isdisjoint(("aarch64-expand-pseudo", "x86-pseudo", "x86-expand-pseudo")):
        raise NotRunnableError("only code for x86-64 and AArch64 can be run")
    return names


def is_x86(llc: Llc, triple: str) -> bool:
    """Tell whether an llc compiles for x86, and not for AArch64, given the triple that the IR states."""
    return "aarch64-expand-pseudo" not in _pipeline(llc.for_target, triple)


def _runnable(function: str) -> str:
    """Make up for what a .mir file leaves out."""
    if re.search(r"JumpTableDest(?:8|16)\b", function):
        # The file does not say how the tables were compressed, so that is done again.
        function = re.sub(r"JumpTableDest(?:8|16)\b", "JumpTableDest32", function)
    if re.search(r"\$[re]?bpl?\b.* = ", function) and not has_virtual_registers(function):
        function = with_explicit_pushes(function)  # the frame pointer that the other way needs has been allocated
    pushes = re.search(r"ADJCALLSTACKDOWN64 \d+, 0, [1-9]|ADJCALLSTACKDOWN64 \d+, [1-9]", function)
    if pushes and not re.search(r"hasPushSequences: +true", function):
        # Calls that push their arguments need a frame with no area reserved for them, as this kind of object forces.
        stack = re.compile(r"^stack:(?: *\[\])?\n", re.MULTILINE)
        added = "stack:\n  - { id: 999999, type: variable-sized, alignment: 1 }\n"
        function = (
            stack.sub(added, function) if stack.search(function) else function.replace("\nbody:", f"\n{added}body:")
        )
    return _MARKERS.sub("", _CALL_SITES.sub("", function))
