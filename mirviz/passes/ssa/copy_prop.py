"""Remove each copy between virtual registers, and let its readers read its source.

    %y = COPY %x
    %z = ADD %y, 1      =>      %z = ADD %x, 1

It is right in SSA form, where the source never changes. Afterwards a PHI's result and its arms may be live at once,
which is what a naive PHI elimination gets wrong.
"""

from mirviz.mir import Function
from mirviz.passes.edit import Edit, Outcome, Refusal


def propagate_copies(function: Function) -> Outcome:
    if not function.in_ssa:
        raise Refusal("a variable is assigned more than once; run ssa first")
    edit = Edit(function)
    for site in function.sites():
        if not site.instruction.is_copy:
            continue
        result, source = edit[site].operands[:2]
        if not (result.is_virtual and source.is_virtual and source.reads) or len(edit[site].operands) > 2:
            continue
        if source.subregister:
            edit.leave(site, f"it copies only a part of {source.name}")
        elif (edit.register_class(result.name), result.type) != (edit.register_class(source.name), source.type):
            edit.leave(site, f"{result.name} and {source.name} differ in class or type")
        elif result.name != source.name:
            edit.remove(site, f"{result.name} is a copy of {source.name}, which its readers now read")
            edit.rename(result.name, source.name)
    return edit.finish()
