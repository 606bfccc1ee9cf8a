"""The part of `check`'s report that says what running the code showed."""

from collections.abc import Iterator

from mirviz.checks.behaviour.result import Behaviour
from mirviz.cli.report import Record
from mirviz.timeline.miscompile import Divergence, Miscompile
from mirviz.wording import listed


def behaviour_record(behaviour: Behaviour | None) -> Record:
    behaviour = behaviour or Behaviour(not_run="it was not compiled")
    record: Record = {
        "inputs_run": behaviour.inputs_run,
        "not_run": behaviour.not_run or None,
        "blocks_not_reached": behaviour.blocks_not_reached,
        "miscompiled_callees": behaviour.miscompiled_callees,
    }
    if found := behaviour.miscompile:
        divergence = found.divergence and _divergence(found.divergence)
        record |= {"witness": _witness(found), "suspects": found.suspects, "divergence": divergence}
    return record


def _witness(found: Miscompile) -> Record:
    keys = ("args", "expected", "got", "subject", "seed", "memory", "reference")
    return {"function": found.called, **{key: getattr(found, key) for key in keys}}


def _divergence(found: Divergence) -> Record:
    keys = ("kind", "instruction", "subject", "expected", "got", "right_run")
    return {"at": found.at and str(found.at), **{key: getattr(found, key) for key in keys}}


def behaviour_lines(record: Record) -> Iterator[str]:
    if witness := record.get("witness"):
        if divergence := record["divergence"]:
            yield f"  {'':<10} the instruction: {divergence['instruction']}"
        contents = [*witness["memory"], *[f"generated from seed {witness['seed']}"] * bool(witness["seed"])]
        if contents:
            yield f"  memory: {'; '.join(contents)}"
        yield f"  reference: {witness['reference']}"
        if record["suspects"]:
            yield f"  suspects, which come before it and could not be run: {listed(record['suspects'], 12)}"
    elif record["inputs_run"] or not record["problems"]:
        yield f"  {Behaviour(record['inputs_run'], record['not_run'] or '', record['blocks_not_reached']).summary}"
