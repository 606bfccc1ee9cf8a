"""Save the code that a pass of a live run received as a .mir test, and see whether llc then does the same.

A .mir file does not hold all of llc's state, so a replay can go another way. The smallest test is tried first: one
function through one pass. Failing that come the rest of the pipeline, and then the whole module.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mirviz.checks import Verdict
from mirviz.checks.user_test.command import UserTest
from mirviz.errors import MirvizError
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.flags import VERIFY, chooses_passes, named_passes, pass_list
from mirviz.llvm.run.symptom import Symptom
from mirviz.mir import Function
from mirviz.project.failures.checking import Checker, steps_without_events
from mirviz.project.failures.llc_test import as_test, checked_symptom, llc_of, source_of, symptom_in, with_one_function
from mirviz.project.failures.verdicts import ModuleCheck
from mirviz.sources import Language, Source
from mirviz.sources.mir_file import MirFile
from mirviz.timeline.allocators import FAST_ALLOCATOR, LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import step_index, step_label

_READ_AS_IR = "-x=ir"
_PLAIN = ("-simplify-mir",)


@dataclass(frozen=True)
class Reproducer:
    text: str
    #: Whether the test fails as the run did or, if the run did not fail, gives the same code.
    faithful: bool
    #: That, as a sentence.
    outcome: str


def reproducer(source: Source, name: str, step: str | None = None, test: UserTest | None = None) -> Reproducer:
    """Make a test that starts with the pass that `step` names as `--step` does, by default the guilty one.

    With the user's `test`, that finds the guilty pass and judges the result.
    """
    source = source.for_functions(name)
    llc = llc_of(source.compiled_again(name))
    steps = list(steps_without_events(source, name))
    verdict = _verdict(source, name, steps, test)
    wanted = symptom_in(verdict, name)
    is_miscompile = bool(wanted and wanted.is_miscompile)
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
        candidates = _from_functions(source, llc, steps, first, last, is_miscompile)
    elif is_miscompile and chosen == 0:
        # Selection receives IR, and its wrong result shows nothing without that.
        candidates = (module.with_flags(_READ_AS_IR) for module in (with_one_function(llc, name), llc) if module)
    else:
        candidates = _from_pipeline(llc, name, steps, first, passes if last == chosen else [])

    tried = []
    for candidate in candidates:
        if wanted and is_miscompile:
            faithful, outcome = _miscompile_outcome(candidate, name, wanted, test)
        else:
            faithful, outcome = _outcome(candidate, name, wanted, steps[last], first == last == 0)
        tried.append(Reproducer(as_test(candidate, outcome), faithful, outcome))
        if faithful:
            return tried[-1]
    if not tried:
        reason = f"llc cannot write out the machine code before {steps[first].name}"
        raise MirvizError(f"{reason}; 'mirviz reduce' shrinks the input itself", source.input.name)
    return tried[0]


def _verdict(source: Source, name: str, steps: Sequence[Step], test: UserTest | None) -> Verdict:
    if test:
        from mirviz.project.failures.user_test import search_with_test

        findings = search_with_test(source, test, name)
        if findings.culprit(name):
            return findings.verdict(name, steps)
    verdict = Checker(source, [name]).verdict(name, steps)
    return verdict if test else ModuleCheck(source, [name]).with_runs(verdict, name, steps)


def _running(llc: Compiler, mir: str, pipeline: str) -> Compiler:
    own = [flag for flag in llc.flags if not chooses_passes(flag) and flag != VERIFY]
    verify = [] if any(VERIFY in flag for flag in own) else [VERIFY]
    return replace(llc, language=Language.MIR, flags=(*own, pipeline, *verify), data=mir.encode())


def _from_functions(
    source: MirFile, llc: Compiler, steps: Sequence[Step], first: int, last: int, is_run: bool
) -> Iterator[Compiler]:
    """Yield candidate tests. Code that `is_run` may need the other functions of its file."""
    run = steps[max(first, 1) : last + 1]
    if built_in := [step.name for step in run if f"llc:{step.name}" not in (source.options.passes or ())]:
        message = f"{built_in[0]} is a built-in pass, which llc cannot run; 'mirviz run' saves its result"
        raise MirvizError(message, source.input.name)
    text = source.replay.text([steps[max(first - 1, 0)].function])
    passes = pass_list([step.name for step in run], source.replay.new_manager)
    yield _running(llc, text, passes)
    if is_run and source.names()[1:]:
        yield _running(llc, source.to_mir(source.names(), step_label(steps, max(first - 1, 0))), passes)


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
            made = [step for step in steps_without_events(source_of(test), name) if as_input or step.name == last.name]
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


def _miscompile_outcome(llc: Compiler, name: str, wanted: Symptom, test: UserTest | None) -> tuple[bool, str]:
    from mirviz.project.failures.miscompiles import TestedMiscompile, emulated_symptom

    llc = replace(llc, flags=tuple(flag for flag in llc.flags if flag != _READ_AS_IR))
    try:
        got = TestedMiscompile(llc, name, test).symptom if test else emulated_symptom(llc, name)
    except MirvizError as error:
        return False, f"It does not reproduce the run, since {error.message.splitlines()[0]}"
    if wanted.is_like(got):
        passes = ",".join(f"llc:{each}" for each in named_passes(llc.flags))
        flags = [f"--passes {passes}"] * bool(passes) + ["--test CMD"] * bool(test)
        flags += [f"-- {flag}" for flag in llc.flags if flag.lstrip("-").startswith("start-")]
        command = " ".join(("mirviz check FILE", *flags))
        return True, f"{wanted.name} miscompiles {name} here too. llc does not notice; '{command}' does."
    did = f"fails in {got}" if got else "is not miscompiled"
    return False, f"It does not reproduce the run, in which {wanted.name} miscompiles {name}. It {did}."


def _opcodes(function: Function) -> list[str]:
    return [line.opcode for line in function.instructions() if not line.is_debug]
