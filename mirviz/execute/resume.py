"""Turn the MIR of a step into an object file on any target, by resuming llc's `-O0` pipeline at the matching pass.

That pipeline has every mandatory pass and few others. Unlike `finish`, this needs no list of a target's passes, and it
keeps the tables that unwind the stack. But it runs a user's new pass again if that is in the `-O0` pipeline too.
"""

import re
from collections.abc import Collection, Sequence
from functools import cache

from mirviz.execute.compilers import Llc
from mirviz.execute.finish import Finished, finish, has_frame, is_selected
from mirviz.execute.mir_text import MirText, has_virtual_registers
from mirviz.execute.outcome import NotRunnableError

_SELECTED, _ALLOCATOR, _FRAME = "finalize-isel", "regallocfast", "prologepilog"
_LIFETIMES = re.compile(r"^ +LIFETIME_(?:START|END)\b.*\n", re.MULTILINE)
#: llc cannot resume after an analysis.
_ANALYSIS = re.compile(r"^live(?!debugvalues)|slotindexes|domtree|-loops$|-freq$|-emitter$|-bundles$|-analysis$|regmap")


def finish_or_resume(mir: str, llc: Llc, names: Collection[str] | None = None, done: Collection[str] = ()) -> Finished:
    try:
        return finish(mir, llc, names, done)
    except NotRunnableError:
        return resume(mir, llc, names, done)


def resume(mir: str, llc: Llc, names: Collection[str] | None = None, done: Collection[str] = ()) -> Finished:
    """Compile the named functions, or all. `done` names the passes that are known to have run."""
    step = MirText(mir).only(names)
    code = "".join(step.functions.values())
    if not is_selected(code):
        raise NotRunnableError("its instructions have not been selected yet")
    llc = llc.unoptimized
    passes = _pipeline(llc, step.triple)
    last = _last_done(passes, code, done)
    start = f"-start-before={_SELECTED}"
    if last >= 0:
        start = f"-start-after={passes[last]},{passes[:last].count(passes[last])}"
    text = _LIFETIMES.sub("", step.text)
    return Finished(llc.output(text, "-x=mir", start, "-filetype=obj"), passes[last + 1 :], text)


def _last_done(passes: Sequence[str], code: str, done: Collection[str]) -> int:
    """Return the index of the last pass that the code needs no more, or -1."""
    frame = passes.index(_FRAME) if _FRAME in passes else len(passes)
    allocator = max((i for i, name in enumerate(passes) if name == _ALLOCATOR), default=-1)
    if allocator < 0:  # such a target keeps its virtual registers
        first, end = -1, len(passes) - 1
    elif has_virtual_registers(code) and _FRAME not in done:
        first, end = -1, allocator
    elif _FRAME in done or has_frame(code):
        first, end = frame, len(passes) - 1
    else:
        first, end = allocator, frame
    once = (i for i in range(first + 1, end) if passes.count(passes[i]) == 1 and not _ANALYSIS.search(passes[i]))
    return max((i for i in once if passes[i] in done), default=first)


@cache
def _pipeline(llc: Llc, triple: str) -> tuple[str, ...]:
    listed = llc.log(f'target triple = "{triple}"' if triple else "", "-debug-pass=Arguments")
    names = re.findall(r" -([\w-]+)", listed)
    if _SELECTED not in names:
        raise NotRunnableError(f"{llc.name} does not list its passes")
    return tuple(names[names.index(_SELECTED) :])
