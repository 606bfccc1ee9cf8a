"""Save the code that a pass of a live run received as a .mir test, and see whether llc then does the same.

A .mir file does not hold all of llc's state, so a replay can go another way. The smallest test is tried first: one
function through one pass. Failing that come the rest of the pipeline, and then the whole module.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mirviz.errors import MirvizError
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.flags import VERIFY, chooses_passes, pass_list
from mirviz.llvm.run.symptom import Symptom
from mirviz.mir import Function
from mirviz.project.failures.checking import Checker, unmatched_steps
from mirviz.project.failures.llc_test import as_test, checked_symptom, llc_of, source_of, with_one_function
from mirviz.sources import Language, Source
from mirviz.sources.mir_file import MirFile
from mirviz.timeline.allocators import FAST_ALLOCATOR, LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import current_name, step_index

_PLAIN = ("-simplify-mir",)


@dataclass(frozen=True)
class Reproducer:
    text: str
    #: Whether the test fails as the run did or, if the run did not fail, gives the same code.
    faithful: bool
    #: That, as a sentence.
    outcome: str


def reproducer(source: Source, name: str, step: str | None = None) -> Reproducer:
    """Make a test that starts with the pass that `step` names as `--step` does, by default the guilty one."""
    source = source.holding(name)
    llc = llc_of(source.compiled_again(name))
    steps = list(unmatched_steps(source, name))
    verdict = Checker(source, [name]).verdict(name, steps)
    chosen = verdict.index if step is None else step_index(steps, step)
    if chosen is None:
        raise MirvizError(f"nothing is wrong with {name}; name the pass to test with --step", source.input.name)
    last = max(chosen, verdict.index or 0)
    # What an allocator has assigned is in no file, so a test of the rewriter must allocate first.
    allocator = max(
        (i for i in range(chosen + 1) if steps[i].name in LLVM_ALLOCATORS - {FAST_ALLOCATOR}), default=chosen
    )
    first = chosen if any(each.name == REWRITER for each in steps[allocator:chosen]) else allocator
    passes = [each.name for each in steps[first : last + 1]]
    if isinstance(source, MirFile):
        tests = _from_functions(source, llc, steps, first, last)
    else:
        tests = _from_pipeline(llc, name, steps, first, passes if last == chosen else [])

    wanted = Symptom(current_name(verdict.name), verdict.problems[0].message) if verdict.name else None
    tried = []
    for test in tests:
        faithful, outcome = _outcome(test, name, wanted, steps[last], first == last == 0)
        tried.append(Reproducer(as_test(test, outcome), faithful, outcome))
        if faithful:
            return tried[-1]
    if not tried:
        reason = f"llc cannot write out the machine code before {steps[first].name}"
        raise MirvizError(f"{reason}; 'mirviz reduce' shrinks the input itself", source.input.name)
    return tried[0]


def _running(llc: Compiler, mir: str, pipeline: str) -> Compiler:
    own = [flag for flag in llc.flags if not chooses_passes(flag) and flag != VERIFY]
    verify = [] if any(VERIFY in flag for flag in own) else [VERIFY]
    return replace(llc, language=Language.MIR, flags=(*own, pipeline, *verify), data=mir.encode())


def _from_functions(source: MirFile, llc: Compiler, steps: Sequence[Step], first: int, last: int) -> Iterator[Compiler]:
    run = steps[max(first, 1) : last + 1]
    if built_in := [step.name for step in run if f"llc:{step.name}" not in (source.options.passes or ())]:
        message = f"{built_in[0]} is a built-in pass, which llc cannot run; 'mirviz run' saves its result"
        raise MirvizError(message, source.input.name)
    text = source.replay.text([steps[max(first - 1, 0)].function])
    yield _running(llc, text, pass_list([step.name for step in run], source.replay.new_manager))


def _from_pipeline(
    llc: Compiler, name: str, steps: Sequence[Step], first: int, passes: list[str]
) -> Iterator[Compiler]:
    """Yield candidate tests, the smallest first. Running `passes` alone may be enough to show the failure."""
    # Instruction selection receives no machine code, and the assembly printer cannot be stopped before.
    borders = [("before", steps[first])] * bool(first) + [("after", steps[max(first - 1, 0)])]
    for module in filter(None, (with_one_function(llc, name), llc)):
        own = tuple(flag for flag in module.without_stop().flags if flag != VERIFY)
        for side, step in borders:
            run = step.origin.instance - 1 if step.origin else 0
            border = f"{side}={step.name}" + f",{run}" * bool(run)
            try:
                mir = (
                    _input_of(module)
                    if step.name == INPUT
                    else replace(module, flags=own).output(*_PLAIN, f"-stop-{border}")
                )
            except MirvizError:
                continue
            if mir.startswith("---") or step.name == INPUT:
                if passes:
                    yield _running(llc, mir, f"-run-pass={','.join(passes) if first else 'none'}")
                yield module if step.name == INPUT else _running(llc, mir, f"-start-{border}")
                break


def _input_of(llc: Compiler) -> str:
    return (llc.data or b"").decode()


def _outcome(test: Compiler, name: str, wanted: Symptom | None, last: Step, as_input: bool) -> tuple[bool, str]:
    """Run a test; return whether it reproduces the run, and a sentence. `as_input`: it holds the broken code."""
    try:
        got = checked_symptom(test, name)
        if not (wanted or got):
            made = [step for step in unmatched_steps(source_of(test), name) if as_input or step.name == last.name]
            if made and _opcodes(made[0].function) == _opcodes(last.function):
                return True, f"Nothing fails; {last.name} gives the same instructions as in the whole run."
            return False, f"Nothing fails, but {last.name} gives other code than in the whole run."
    except MirvizError as error:
        return False, f"It does not reproduce the run, since llc cannot run it: {error.message}"
    if wanted and wanted._replace(name=INPUT if as_input else wanted.name).is_like(got):
        silent = "" if last.problems else " llc does not notice; 'mirviz check' does."
        return True, f"It fails the same way, in {wanted}.{silent}"
    did = f"fails in {got}" if got else "does not fail"
    return False, f"It does not reproduce the run, which {f'fails in {wanted}' if wanted else 'succeeds'}. It {did}."


def _opcodes(function: Function) -> list[str]:
    return [line.opcode for line in function.instructions() if not line.is_debug]
