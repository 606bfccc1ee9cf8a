"""Which kinds of change are part of each LLVM pass's job, and so are no reason for a hint."""

from mirviz.checks.hints.hint import HintKind as Kind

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
    "cfi-fixup cfi-instr-inserter stackmap-liveness x86-issue-vzero-upper branch-relaxation "
    "prologepilog branch-folder block-placement": frozenset(),
    "dead-mi-elimination opt-phis machine-cse detect-dead-lanes processimpdefs unreachable-mbb-elimination "
    "machine-latecleanup early-tailduplication early-ifcvt aarch64-copyelim": _DELETES,
    "stack-coloring": _DELETES | {Kind.SLOT},
    "stack-slot-coloring": _DELETES | _DROPS_STORES | {Kind.SLOT},
    "phi-node-elimination": _DELETES | _LEAVES_SSA,
    "twoaddressinstruction register-coalescer": _DELETES | _LEAVES_SSA | _COMMUTES,
    "machine-cp": _DELETES | _RENAMES,
    "break-false-deps aarch64-dead-defs aarch64-a57-fp-load-balancing": _RENAMES | _SELECTS,
    "tailduplication": _DELETES,
    "postrapseudos": _DELETES | _SELECTS,
    "x86-execution-domain-fix x86-compress-evex": _SELECTS | {Kind.IMMEDIATE},
    "peephole-opt": _DELETES | _COMMUTES | _SELECTS,
    "aarch64-ldst-opt arm-ldst-opt arm-prera-ldst-opt x86-avoid-sfb x86-cf-opt": _REWRITES | _DROPS_STORES,
    # The check of an allocation follows every value through the allocators, so hints would add nothing.
    "greedy regallocbasic regallocpbqp regallocfast virtregrewriter": EVERYTHING,
    "irtranslator legalizer regbankselect instruction-select loadstore-opt reset-machine-function pipeliner "
    "x86-fp-stackifier machine-outliner if-converter": EVERYTHING,
}
_EXPECTED = {name: kinds for names, kinds in _EXPECTED_BY_PASSES.items() for name in names.split()}


def expected_changes(name: str) -> frozenset[Kind]:
    """Return what a pass of LLVM's may do. One with no row is taken to rewrite instructions freely."""
    if name.endswith(("-isel", "legalizer-combiner")) and name != "finalize-isel":
        return EVERYTHING
    return _EXPECTED.get(name, _REWRITES)
