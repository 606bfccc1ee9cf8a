"""The built-in passes, and the driver that makes steps of them.

A pass is a plain function from a `Function` to an `Outcome`. It raises `Refusal` on code that it cannot handle.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name

from mirviz.errors import MirvizError
from mirviz.mir import Function, Problem
from mirviz.mir.fragments import FRAGMENT
from mirviz.mir.three_address.printer import as_written, shown_sentence
from mirviz.passes.edit import Outcome, Refusal
from mirviz.passes.function_facts import notes_on_facts
from mirviz.timeline.allocators import ALLOCATORS, BUILT_IN_ALLOCATORS, SSA_ALLOCATORS
from mirviz.timeline.infer.structure_events import structure_events
from mirviz.timeline.notes import Note
from mirviz.timeline.step import Step


@dataclass(frozen=True)
class Settings:
    """The options of the built-in passes."""

    #: How many registers each class hands out, and how many of those survive calls. None means the default.
    registers: int | None = None
    preserved: int | None = None
    register_rich: bool = False
    rich_threshold: int = 64
    #: Hand out the registers that LLVM's `-stress-regalloc=K` leaves, to compare with its allocators.
    stress: bool = False
    #: Allocate an exercise as a textbook does. None means yes for three-address code, and no for MIR.
    textbook: bool | None = None

    def is_textbook(self, function: Function) -> bool:
        wanted = function.is_three_address if self.textbook is None else self.textbook
        return function.is_bare_graph or (function.is_exercise and wanted)


@dataclass(frozen=True)
class Pass:
    name: str
    #: `module:function` within mirviz. It is imported when it runs, so that other commands start fast.
    code: str
    purpose: str
    takes_settings: bool = False


#: The one pass that may change what the code computes.
NAIVE_PHI_ELIMINATION = "phi-elim-naive"
_LIVENESS = "passes.dataflow.liveness:solve_"
PASSES = {
    row.name: row
    for row in (
        Pass("liveness", f"{_LIVENESS}liveness", "Works out liveness by block, from last to first"),
        Pass("liveness-forward", f"{_LIVENESS}forward", "Works out liveness by block, from first to last"),
        Pass("liveness-instr", f"{_LIVENESS}by_instruction", "Works out liveness by instruction, from last to first"),
        Pass(
            "liveness-instr-forward",
            f"{_LIVENESS}forward_by_instruction",
            "Works out liveness by instruction, from first to last",
        ),
        Pass("dominators", "passes.dataflow.dominators:find_dominators", "Works out the dominator tree and frontiers"),
        Pass("ssa", "passes.ssa.construct:construct_ssa", "Places PHIs where they are needed, and renames each def"),
        Pass("ssa-minimal", "passes.ssa.construct:construct_minimal_ssa", "As ssa, with the PHIs that nothing reads"),
        Pass("copy-prop", "passes.ssa.copy_prop:propagate_copies", "Lets the readers of a copy read its source"),
        Pass("opt-phis", "passes.ssa.opt_phis:optimize_phis", "Removes PHIs that carry one value, and dead PHI cycles"),
        Pass(
            "machine-cse",
            "passes.ssa.machine_cse:eliminate_common",
            "Reuses a result that a dominating instruction has",
        ),
        Pass("csel-fold", "passes.ssa.csel_fold:fold_selects", "Turns a select whose arms hold one value into a copy"),
        Pass("dce", "passes.ssa.dce:eliminate_dead", "Removes instructions whose results nothing reads"),
        Pass("hoist", "passes.ssa.hoist:hoist", "Moves what both arms of a branch compute above the branch", True),
        Pass("phi-elim", "passes.lowering.phi_elim:eliminate_phis", "Replaces PHIs with copies in the predecessors"),
        Pass(
            NAIVE_PHI_ELIMINATION,
            "passes.lowering.naive_phi_elim:eliminate_phis_naively",
            "Copies straight into each PHI's result, which can be wrong",
        ),
        Pass(
            "two-address",
            "passes.lowering.two_address:lower_two_address",
            "Makes tied operands share a register, by copying",
        ),
        Pass(
            "coalesce", "passes.lowering.coalesce:coalesce", "Joins the two sides of a copy where they do not interfere"
        ),
        *(Pass(row.name, f"regalloc.{row.code}", row.purpose, True) for row in ALLOCATORS if row.code),
    )
}
#: By whether it goes by instruction, and whether it goes forward.
LIVENESS_PASSES = {
    (False, False): "liveness",
    (False, True): "liveness-forward",
    (True, False): "liveness-instr",
    (True, True): "liveness-instr-forward",
}
OUT_OF_SSA = ("phi-elim", "two-address", "coalesce")
_REQUIRED = ("phi-elim", "two-address", *BUILT_IN_ALLOCATORS)
_DEFAULT = ("opt-phis", "machine-cse", "csel-fold", "dce", *OUT_OF_SSA, BUILT_IN_ALLOCATORS[0])


def default_passes(function: Function) -> tuple[str, ...]:
    """Return the default passes that still apply to a function: all for SSA form, and the tail for later code."""
    if function.is_bare_graph or (function.is_three_address and function.has_virtual_registers):
        return (*["phi-elim"] * function.has_phis, BUILT_IN_ALLOCATORS[0])
    if not function.has_virtual_registers or function.header.says(FRAGMENT):
        return ()
    first = "opt-phis" if function.in_ssa else "phi-elim" if function.has_phis else "two-address"
    # The copies that were typed into an exercise are its point, so they are left for Briggs's and George's tests.
    keeps_copies = function.is_exercise and any(line.is_copy for line in function.instructions())
    return tuple(name for name in _DEFAULT[_DEFAULT.index(first) :] if name != "coalesce" or not keeps_copies)


def with_allocator(passes: Sequence[str] | None, allocator: str, own: Collection[str] = ()) -> tuple[str, ...]:
    """Return the passes with their allocator replaced, or else followed by SSA destruction and this allocator.

    `own` are the names of users' allocators.
    """
    passes, known = passes or (), {*BUILT_IN_ALLOCATORS, *own, allocator}
    place = next((index for index, name in enumerate(passes) if name in known), len(passes))
    before, after = passes[:place], [name for name in passes[place:] if name not in known]
    if allocator in SSA_ALLOCATORS:
        before = [name for name in before if name not in (*OUT_OF_SSA, NAIVE_PHI_ELIMINATION)]
    elif place == len(passes) or passes[place] in SSA_ALLOCATORS:
        done = max((index + 1 for index, name in enumerate(OUT_OF_SSA) if name in passes), default=0)
        before = (*before, *OUT_OF_SSA[done:])
    return (*before, allocator, *after)


def find_pass(name: str) -> Pass:
    if name not in PASSES:
        raise MirvizError(
            f"there is no built-in pass '{name}'; choose from {', '.join(PASSES)}, or write llc:{name} for LLVM's own. "
            "A workspace does not hold an allocator of your own: name its file again with --allocator"
        )
    return PASSES[name]


def run_pass(name: str, function: Function, settings: Settings | None = None) -> Step:
    row = find_pass(name)
    code = resolve_name(f"mirviz.{row.code}")
    arguments = (settings or Settings(),) if row.takes_settings else ()
    step = run_function(name, lambda function: code(function, *arguments), function)
    if not step.changed or step.stopped:
        return step
    return replace(step, notes=(*step.notes, *map(Note, notes_on_facts(function, name not in _REQUIRED))))


def run_function(name: str, code: Callable[[Function], Outcome], function: Function) -> Step:
    """Run a pass, from the table or a user's own, and return its step."""
    try:
        if function.is_bare_graph and name != BUILT_IN_ALLOCATORS[0]:
            raise Refusal(f"it needs code, and the input is only a graph; {BUILT_IN_ALLOCATORS[0]} colours that")
        outcome = code(function) if function.blocks or function.is_bare_graph else Outcome(function)
    except Refusal as refusal:
        reason = shown_sentence(str(refusal), function)
        return Step(name, function, problems=(Problem(reason, refusal.at),) if refusal.at else (), stopped=reason)
    more = structure_events(function, outcome.function, outcome.events)
    changed = bool(more) or outcome.function.blocks != function.blocks
    step = Step(name, changed=changed, **vars(replace(outcome, events=(*outcome.events, *more))))
    return _with_bare_names(step) if function.has_bare_names else step


def _with_bare_names(step: Step) -> Step:
    events = tuple(replace(event, text=as_written(event.text, step.function)) for event in step.events)
    notes = tuple(replace(note, text=shown_sentence(note.text, step.function)) for note in step.notes)
    return replace(step, events=events, notes=notes)
