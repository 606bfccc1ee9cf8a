"""Work out from a function's records in a log which pass made which dump.

A log may dump before a pass, after it, or both, once for each flag that asks; it may only say that a pass changed
nothing; and it may end in a failure. Each pass becomes one snapshot, which is held back until the next record shows
that nothing more belongs to it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from mirviz.llvm import catalog
from mirviz.llvm.logs.dump import has_slots, same_code
from mirviz.llvm.logs.failure import Failure, VerifierMessage
from mirviz.llvm.logs.messages import read_messages
from mirviz.llvm.logs.records import AssemblyRecord, Diagnostic, Dump, DumpBanner, OtherOutput, Record
from mirviz.timeline.allocators import REWRITER
from mirviz.timeline.messages import Message
from mirviz.timeline.notes import Note, NoteKind
from mirviz.timeline.step import INPUT
from mirviz.timeline.step_names import current_name
from mirviz.wording import counted

SLOT_FLAGS = (f"-print-before={REWRITER}", f"-print-after={REWRITER}")
UNKNOWN_PASS = "unknown-pass"
ASSEMBLY_PRINTER = "asm-printer"
_CUT_SHORT = "This dump is cut short or mixed with other output, so some of its code may be missing."
_NOT_CLOSED = "This dump has no closing line, or is mixed with other output, so code may be missing."
_UNNAMED_PASSES = Note("The log does not name the passes that made these changes.", NoteKind.UNNAMED_PASSES)


@dataclass(frozen=True)
class Snapshot:
    """A step whose dump is not read yet."""

    name: str
    title: str
    text: str
    instance: int = 1
    notes: tuple[Note, ...] = ()
    stopped: str | None = None
    complaints: tuple[VerifierMessage, ...] = ()
    #: What the pass reported without stopping the compiler.
    errors: tuple[Diagnostic, ...] = ()
    assembly: str | None = None
    messages: tuple[Message, ...] = ()

    def noted(self, text: str, kind: NoteKind = NoteKind.REMARK) -> "Snapshot":
        return replace(self, notes=(*self.notes, Note(text, kind)))


def snapshots(records: Iterable[Record], function: str, start: str = "") -> Iterator[Snapshot]:
    """`start` is a dump of the input, for a run that begins with machine code."""
    history = _History(function)
    history.held += [Snapshot(INPUT, "", start)] if start else []
    for record in records:
        history.take(record)
        while len(history.held) > 1:
            yield history.held.pop(0)
    yield from history.finish()


class _History:
    def __init__(self, function: str) -> None:
        self.function = function
        self.held: list[Snapshot] = []
        self.order: list[str] = []
        #: The banner of the last snapshot, and of a pass that has been dumped before but not yet after.
        self.done: DumpBanner | None = None
        self.begun: DumpBanner | None = None
        self.stray: list[Dump] = []
        self.warnings: list[str] = []
        self.errors: list[Diagnostic] = []
        #: What was printed since the last snapshot, and how much of that had come by the end of each stray dump.
        self.output: list[str] = []
        self.stray_ends: list[int] = []

    def take(self, record: Record) -> None:
        if isinstance(record, Failure):
            self.fail(record)
        elif isinstance(record, OtherOutput):
            self.output.append(record.text)
        elif isinstance(record, AssemblyRecord):
            if self.held:
                self.amend(assembly=record.text)
        elif isinstance(record, Diagnostic):
            if record.is_error:
                self.errors.append(record)
            else:
                self.warnings.append(record.text)
        elif isinstance(record, DumpBanner):
            if self.held and not catalog.is_bookkeeping(record.title, record.name):
                self.after(record, self.held[-1].text)
        elif record.banner is None:
            self.stray = [record] if self.held else [*self.stray, record]
            if not record.verified:  # it is a part of some debug output
                self.output.append(f"{record.text}\n# End machine code for function {self.function}.")
            self.stray_ends = [*self.stray_ends[: len(self.stray) - 1], len(self.output)]
        elif not record.whole and self.held:
            name = catalog.short_name(record.banner.title, record.banner.name)
            self.note(
                f"A dump for {name} is cut short or mixed with other output, and is left out.", NoteKind.LOST_DUMP
            )
        else:
            (self.after if record.banner.after else self.before)(record.banner, record.text)
            self.stray = []
            if not record.whole:
                self.note(_CUT_SHORT, NoteKind.CUT_SHORT)

    def after(self, banner: DumpBanner, text: str) -> None:
        done, self.done, self.begun = self.done, banner, None
        # -print-after repeats what -print-changed has just shown, and adds the slot indexes.
        repeats = (
            done
            and done.function is not None
            and banner.function is None
            and (done.title, done.name) == (banner.title, banner.name)
        )
        # A bundle is laid out otherwise with slot indexes, so its dumps cannot be compared.
        if repeats and (" {\n" in text or same_code(self.held[-1].text, text)):
            self.amend(text=text)
        elif not catalog.is_bookkeeping(banner.title, banner.name) or not self.held or text != self.held[-1].text:
            self.add(banner.title, banner.name, text)

    def before(self, banner: DumpBanner, text: str) -> None:
        name = catalog.short_name(banner.title, banner.name)
        if not self.held:
            self.held.append(Snapshot(INPUT, f"Before {banner.title}", text, messages=self.take_messages(True)))
        elif self.begun:
            self.add(self.begun.title, self.begun.name, text)
        elif not same_code(self.held[-1].text, text):
            self.held.append(Snapshot(f"before-{name}", f"Before {banner.title}", text, notes=(_UNNAMED_PASSES,)))
        elif self.held[-1].name == name == REWRITER and has_slots(self.held[-1].text):
            # The next round of allocation may number the slots anew, and each rewriter needs a matching pair of dumps.
            self.held.append(Snapshot(f"before-{name}", f"Before {banner.title}", text))
        elif has_slots(text):
            self.amend(text=text)
        self.done, self.begun = None, banner

    def fail(self, failure: Failure) -> None:
        if failure.function not in (None, self.function):
            where = f" in {catalog.short_name(failure.running)}" if failure.running else ""
            if self.held:
                text = f"The compiler failed later{where}, on {failure.function}. {failure.message}"
                self.note(text.strip(), NoteKind.FAILED_ELSEWHERE)
            return
        if self.held and self.held[-1].name.endswith(ASSEMBLY_PRINTER) and not (failure.running or failure.complaints):
            text = f"This function went through all passes, but the compiler failed. {failure.message}"
            self.note(text, NoteKind.FAILED_ELSEWHERE)
            return
        if not (self.held or self.stray or failure.function):
            return
        verified = self.stray.pop() if failure.complaints and self.stray else None
        text = verified.text if verified else self.held[-1].text if self.held else ""
        title = self.guilty(failure, verified.verified if verified else failure.verified)
        if title == "" and (following := self.next_in(failure.pipeline)):
            self.add(catalog.title(following), following, text)
            self.note("The crash trace names only the pipeline. This pass is inferred: it follows the last one dumped.")
        elif title is not None:
            self.add(title, "" if title else UNKNOWN_PASS, text)
        elif not self.held:
            self.held.append(Snapshot(INPUT, "", text))
        count = len(failure.complaints)
        reason = f"LLVM's verifier found {counted(count, 'error')}" if count else failure.message
        self.amend(text=text, stopped=reason or "the compiler crashed", complaints=failure.complaints)
        self.done = self.begun = None
        self.stray = []

    def guilty(self, failure: Failure, verified: str) -> str | None:
        """The long name of the pass at fault; empty if that is not known, and None if it has its snapshot already."""
        if failure.running and not (failure.complaints and catalog.is_bookkeeping(failure.running)):
            return failure.running
        if not failure.complaints:
            return self.begun.title if self.begun else ""
        title = verified.removeprefix("After ")
        if self.held and self.held[-1].title == title:
            return None
        if catalog.is_known(title) or (verified.startswith("After ") and not self.held):
            return title
        return self.begun.title if self.begun else None

    def next_in(self, pipeline: Sequence[str]) -> str | None:
        """Return the pass after the last one that was dumped, if the log has shown every pass up to there."""
        names = [name for name in map(current_name, pipeline) if catalog.title(name)]
        # The selector's dumps do not have its name.
        expected = [name for name in names if name == "finalize-isel" or not name.endswith("isel")]
        seen = [name for name in self.order if name in expected]
        return expected[len(seen)] if seen and expected[: len(seen)] == seen and expected[len(seen) :] else None

    def finish(self) -> list[Snapshot]:
        if not self.held:  # only dumps without banners, as from a debugger
            output = self.output
            for dump, (start, end) in zip(self.stray, pairwise([0, *self.stray_ends]), strict=False):
                self.output = output[start:end]
                self.add("", "dump" if self.held else INPUT, dump.text)
                self.output = output[end:]
                if not dump.whole:
                    self.note(_NOT_CLOSED, NoteKind.CUT_SHORT)
        elif self.errors:  # from a pass that has no dump after it
            self.amend(errors=(*self.held[-1].errors, *self.errors))
        if self.held and self.output:
            self.amend(messages=(*self.held[-1].messages, *self.take_messages(not self.held[-1].stopped)))
        return self.held

    def take_messages(self, is_unattributed: bool) -> tuple[Message, ...]:
        text, self.output = "\n".join(self.output), []
        return read_messages(text, self.function, is_unattributed) if text else ()

    def add(self, title: str, name: str, text: str) -> None:
        name = catalog.short_name(title, name)
        self.order.append(name)
        notes = tuple(Note(f"LLVM says: {warning}") for warning in self.warnings)
        errors, messages = tuple(self.errors), self.take_messages(not self.held)
        self.held.append(Snapshot(name, title, text, self.order.count(name), notes, errors=errors, messages=messages))
        self.errors.clear()
        self.warnings.clear()

    def amend(self, **changes: Any) -> None:
        self.held[-1] = replace(self.held[-1], **changes)

    def note(self, text: str, kind: NoteKind = NoteKind.REMARK) -> None:
        self.held[-1] = self.held[-1].noted(text, kind)
