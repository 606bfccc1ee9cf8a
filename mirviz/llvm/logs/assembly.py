"""Cut a module's assembly into its functions, at the comments that LLVM puts around each."""

import re

_OPENING = re.compile(r"-- Begin function (.*)")


def assembly_by_function(output: str) -> dict[str, str]:
    openings = list(_OPENING.finditer(output))
    limits = [*(opening.start() for opening in openings[1:]), len(output)]
    return {
        opening[1]: output[output.rfind("\n", 0, opening.start()) + 1 : output.rfind("\n", 0, end) + 1]
        for opening, limit in zip(openings, limits, strict=False)
        if (end := output.find("-- End function", opening.end(), limit)) >= 0
    }
