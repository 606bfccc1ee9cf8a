"""Tell whether a module may have registers that a target allocates in a round of their own, before the others."""

import re

#: By target: what shows, in the IR or in the assembly, that such registers are available.
_EARLY_REGISTERS = {
    "x86": re.compile(r"x86_amx|tmm\d"),
    "riscv": re.compile(r"\+v\b|[+_]zve\d|<vscale "),
}


def may_use_early_rounds(target: str, *texts: str) -> bool:
    """Return whether any round but the last may have work to do, given that the target's pipeline has several."""
    sign = next((sign for name, sign in _EARLY_REGISTERS.items() if target.startswith(name)), None)
    return sign is None or any(map(sign.search, texts))
