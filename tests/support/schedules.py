"""Check mirviz's scheduling regions against LLVM's debug output, which is read here a second time and line by line."""

import re

from mirviz.project.pass_reasons import is_scheduler, lacks_reasons, with_reasons
from mirviz.sources.debug_output import debug_output
from mirviz.sources.pipeline import Pipeline
from mirviz.timeline.step import EventKind


def picked_orders(output):
    """Replay the picks. Yield each region's block, its opcodes in the order that results, and its critical path."""
    for text in output.split("********** MI Scheduling **********\n")[1:]:
        top, bottom, opcodes, side, length = [], [], {}, None, None
        for line in text.splitlines():
            if found := re.match(r"(?:Queue|Pick) (Top|Bot)", line):
                side = top if found[1] == "Top" else bottom
            elif found := re.match(r"Scheduling SU\((\d+)\) (?:.*? = )?(?:[a-z-]+ )*(\w+)", line):
                side.append(int(found[1]))
                opcodes[int(found[1])] = found[2]
            elif found := re.match(r"  Rescheduling physreg copy SU\((\d+)\)", line):
                for end in (top, bottom):
                    end[:] = [node for node in end if node != int(found[1])]
                side.insert(-1, int(found[1]))
            elif found := re.match(r"Critical Path.*?(\d+)$", line):
                length = int(found[1])
        yield int(re.search(r"%bb\.(\d+)", text)[1]), [opcodes[node] for node in (*top, *bottom[::-1])], length


def check_reasons(source, name):
    """Assert that the picks give the code after each scheduler, and that every move and kept copy has its reason."""
    steps, counts = list(source.steps(name)), {"regions": 0, "moves": 0, "copies": 0}
    for index in (index for index, step in enumerate(steps) if lacks_reasons(step)):
        if not isinstance(source, Pipeline) and not any("*****" in each.text for each in steps[index].messages):
            continue  # the pass had nothing to do
        step = with_reasons(source, name, steps, index)
        assert not [note for note in step.notes if "region" in note.text]
        if is_scheduler(step):
            output = "\n".join(message.text for message in step.messages)
            if isinstance(source, Pipeline):
                output = debug_output(source, name, steps, step.name, "machine-scheduler").texts[index]
            assert sorted(_as_dumped(step, region) for region in step.regions) == sorted(picked_orders(output))
            moves = [event for event in step.events if event.kind is EventKind.MOVED]
            assert all("pick " in event.text and not event.inferred for event in moves if _is_code(step, event))
            counts["regions"] += len(step.regions)
            counts["moves"] += len(moves)
        else:
            copies = [site.at for site in step.function.sites() if site.instruction.opcode == "COPY"]
            refused = {event.at for event in step.events if event.kind is EventKind.LEFT_ALONE}
            counts["copies"] += len(refused)
            counts["unexplained"] = len(set(copies) - refused)
    return counts


def _is_code(step, event):
    return not step.function[event.at].is_debug


def _as_dumped(step, region):
    """Take the order from the dump after the pass, and not from the region."""
    block, own = step.function.by_id[region.block], {node.instruction for node in region.nodes}
    return block.number, [site.instruction.opcode for site in block.sites() if site.id in own], region.critical_length
