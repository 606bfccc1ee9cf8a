"""Which kinds of change are part of each LLVM pass's job, and so are no reason for a hint."""

from mirviz.checks.hints.hint import HintKind as Kind
from mirviz.targets import all_quirks

#: A pass that reorders memory accesses may have asked alias analysis, whose answers no dump shows.
_MOVES = frozenset({Kind.MEMORY_ORDER})
_DELETES = frozenset({Kind.REMOVED})
_RENAMES = frozenset({Kind.REGISTER})
_COMMUTES = frozenset({Kind.OPERANDS_SWAPPED})
_LEAVES_SSA = frozenset({Kind.DEFINED_TWICE})
_SELECTS = frozenset({Kind.OPCODE})
_DROPS_STORES = frozenset({Kind.STORE_REMOVED})
_REWRITES = _MOVES | _DELETES | _RENAMES | _COMMUTES | _SELECTS | {Kind.IMMEDIATE, Kind.SLOT}
EVERYTHING = frozenset(Kind)

_EXPECTED_BY_PASSES: dict[str, frozenset[Kind]] = {
    "machine-scheduler post-RA-sched postmisched lrshrink postra-machine-sink": _MOVES,
    "early-machinelicm machinelicm machine-sink": _MOVES | _DELETES,
    "livevars liveintervals slotindexes livedebugvars livedebugvalues removeredundantdebugvalues shrink-wrap "
    "cfi-fixup cfi-instr-inserter stackmap-liveness branch-relaxation "
    "prologepilog branch-folder block-placement": frozenset(),
    "dead-mi-elimination opt-phis machine-cse detect-dead-lanes processimpdefs unreachable-mbb-elimination "
    "machine-latecleanup early-tailduplication early-ifcvt": _DELETES,
    "stack-coloring": _DELETES | {Kind.SLOT},
    "stack-slot-coloring": _DELETES | _DROPS_STORES | {Kind.SLOT},
    "phi-node-elimination": _DELETES | _LEAVES_SSA,
    "twoaddressinstruction register-coalescer": _DELETES | _LEAVES_SSA | _COMMUTES,
    "machine-cp": _DELETES | _RENAMES,
    "break-false-deps": _RENAMES | _SELECTS,
    "tailduplication": _DELETES,
    "postrapseudos": _DELETES | _SELECTS,
    # No pass has these two names. Several targets have a pass of each kind.
    "execution-domain-fix": _SELECTS | {Kind.IMMEDIATE},
    "ldst-opt": _REWRITES | _DROPS_STORES,
    "peephole-opt": _DELETES | _COMMUTES | _SELECTS,
    # The check of an allocation follows every value through the allocators, so hints would add nothing.
    "greedy regallocbasic regallocpbqp regallocfast virtregrewriter": EVERYTHING,
    "irtranslator legalizer regbankselect instruction-select loadstore-opt reset-machine-function pipeliner "
    "machine-outliner if-converter": EVERYTHING,
}
_EXPECTED = {name: kinds for names, kinds in _EXPECTED_BY_PASSES.items() for name in names.split()}


def expected_changes(name: str) -> frozenset[Kind]:
    """Return what a pass of LLVM's may do. One with no row is taken to rewrite instructions freely."""
    if name.endswith(("-isel", "legalizer-combiner")) and name != "finalize-isel":
        return EVERYTHING
    alike = (quirks.passes.changes_like.get(name) for quirks in all_quirks().values())
    return _EXPECTED.get(next(filter(None, alike), name), _REWRITES)
