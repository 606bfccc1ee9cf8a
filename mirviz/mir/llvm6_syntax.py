"""The spelling of LLVM 6 and before: `%eax` for `$eax`, and `$memcpy` for `&memcpy`.

Such a body is respelled on the way in and on the way out, character for character, so columns stay true.
"""

import re

from mirviz.targets import Target

_NAMED = r"(?=[a-z_])(?!(?:bb|stack|fixed-stack|const|jump-table|subreg|ir|ir-block)\.)"
_OLD = re.compile(rf'"[^"\n]*"|`[^`\n]*`|(?<![\w.@$])(%{_NAMED}|\$)')
_NEW = re.compile(r'"[^"\n]*"|`[^`\n]*`|(?<![\w.@$])([$&])')
_PERCENT_NAME = re.compile(rf"%{_NAMED}(\w++)(\.\w++)?(:[a-z_]|\([sp<])?")


def uses_percent_registers(code: str, target: Target) -> bool:
    """From LLVM 7 on, `%name` is a virtual register, which states its class or type somewhere."""
    mentions = _PERCENT_NAME.findall(code)
    if not mentions:
        return ' $"' in code
    if any(annotation for _, _, annotation in mentions):
        return False
    if re.search(r"liveins:[ \t]*%|%noreg\b", code):
        return True
    return target.known and all(f"${name}" in target.registers for name, _, _ in mentions)


def with_dollars(body: str) -> str:
    return _OLD.sub(lambda match: {"%": "$", "$": "&"}.get(match[0], match[0]), body)


def with_percents(body: str) -> str:
    return _NEW.sub(lambda match: {"$": "%", "&": "$"}.get(match[0], match[0]), body)
