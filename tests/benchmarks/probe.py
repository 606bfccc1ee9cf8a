"""Start the window as `mirviz FILE` does, use it, and print what that took as JSON. `window.py` runs this.

python -m tests.benchmarks.probe STARTED_AT open|steps|use FILE [FUNCTION [ANOTHER]]
"""

import json
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from random import Random

from mirviz.app.launch import start_window
from mirviz.project.opening import Request
from mirviz.sources import Input

#: Seconds between two keys of someone who steps on without waiting for the side panels.
_BRISK = 0.3
_PANELS = (
    *("Text diff", "PHI web", "Live ranges", "Interference", "Registers", "Counts"),
    *("Assembly", "IR", "Problems", "History", "Events"),
)
_DECISIONS = 40


class Probe:
    def __init__(self, started, file, function):
        self.started = started
        self.application, self.window = start_window(Request(Input(file), function=function))
        self.session, self.cfg = self.window.session, self.window.cfg
        self.figures = {}
        #: Milliseconds, by what was being done.
        self.times, self.freezes = defaultdict(list), defaultdict(float)
        self.doing = "start"

    def hold(self, action):
        """The longest that the window's thread is held is the longest that a key would have had to wait."""
        start = time.perf_counter()
        action()
        self.freezes[self.doing] = max(self.freezes[self.doing], (time.perf_counter() - start) * 1000)

    def wait(self, condition):
        while not condition():
            self.hold(self.application.processEvents)
            if self.window.banner.isVisible():
                raise SystemExit(self.window.banner.message.text())
            time.sleep(0.001)

    def pause(self, seconds):
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() > end)

    def is_drawn(self):
        return self.cfg.code_picture and not self.cfg.background.is_busy

    def rest(self):
        from mirviz.app.widgets.panel import Panel

        panels = self.window.findChildren(Panel)
        self.wait(lambda: self.session.jobs.is_idle and not any(panel.is_behind for panel in panels))

    def measure(self, name, action, until=None):
        """Until the graph shows the result, or `until` returns."""
        self.doing, start = name, time.perf_counter()
        self.hold(action)
        until() if until else self.wait(self.is_drawn)
        self.hold(self.cfg.canvas.repaint)
        self.times[name].append((time.perf_counter() - start) * 1000)

    def command(self, text):
        return self.window.commands.named(text).trigger

    def open(self):
        self.application.processEvents()  # nobody waits on a window that is not up yet
        self.doing = "open"
        self.wait(lambda: self.cfg.code_picture)
        self.cfg.canvas.repaint()
        self.figures["picture"] = time.time() - self.started
        self.wait(lambda: len(self.session.listed_steps()) > 1 or not self.session.is_loading)
        self.figures["steppable"] = time.time() - self.started
        self.wait(lambda: not self.session.is_loading)
        self.figures["whole"] = time.time() - self.started
        self.figures["blocks"] = max(len(step.function.blocks) for step in self.session.steps)

    def check(self):
        self.measure("check", lambda: None, lambda: self.wait(lambda: not self.session.jobs.is_running("check")))

    def open_another(self, name):
        """Until it has every step and is drawn."""

        def is_there():
            return self.session.viewpoint.function.name == name and not self.session.is_loading and self.is_drawn()

        self.measure("another", partial(self.session.open_function, name), partial(self.wait, is_there))

    def use(self, mode):
        parts = {"steps": (self.step, self.look_around, self.decide)}
        parts["use"] = (self.step, self.ask, self.look_around, self.decide, self.allocate, self.export, self.save)
        for part in parts.get(mode, ()):
            self.rest()
            part()

    def step(self):
        """To each step out of turn, so that nothing is ready for it; then forward and back at a brisk pace."""
        listed = self.session.listed_steps()
        for index in (*listed[2::2], *listed[1::2], listed[0]):
            self.measure("jump", partial(self.session.go_to, index))
            self.pause(0.1)
            self.rest()
        for text in ("Next step", "Previous step"):
            for _ in listed[1:]:
                self.measure("step", self.command(text))
                self.pause(_BRISK)
        self.rest()

    def decide(self):
        """To decisions of `greedy` out of turn, until both the graph and the allocator's panel show each."""
        self.measure("fetch decisions", self.command("Next decision"), self.rest)
        self.rest()
        panel, count = self.window.panel("Interference"), len(self.session.viewpoint.step.decisions)

        def shown():
            self.wait(lambda: self.is_drawn() and not panel.is_behind)

        for index in Random(0).sample(range(count), min(count, _DECISIONS)):
            self.measure("decision", partial(self.session.set_state, decision=index), shown)
            self.rest()
        self.session.set_state(decision=None)

    def ask(self):
        """Just before allocation, where there is most to ask."""
        from mirviz.draw.overlays import OVERLAYS
        from mirviz.view.viewpoint import Selection

        session = self.session
        session.go_to(next((i for i, step in enumerate(session.steps) if step.allocation), 1) - 1)
        self.rest()
        site = next(site for site in session.viewpoint.function.sites() if site.instruction.uses)
        use = site.instruction.uses[0]
        chosen = Selection(None, site.id, site.instruction.operands.index(use), use.name, session.viewpoint.index)
        self.measure("choose", lambda: session.select(chosen))
        self.rest()
        titles = [(f"overlay {overlay.name}", overlay.title) for overlay in OVERLAYS if overlay.title]
        for name, text in (*titles, ("exact text", "Exact"), ("listing", "Listing")):
            self.measure(name, self.command(text))
            self.rest()
            self.hold(self.command(text))
            self.rest()
        self.measure("search", lambda: session.update(search="COPY"))
        self.rest()
        for title in _PANELS:
            self.measure(f"panel {title}", self.command(title), self.rest)

    def look_around(self):
        from PySide6.QtCore import QPoint

        canvas = self.cfg.canvas
        for factor in [0.8] * 22 + [1.25] * 22:
            self.measure("frame", partial(canvas.zoom, factor))
            self.measure("sharp frame", canvas.redraw)
            for _ in range(3):
                self.measure("frame", lambda: canvas.move_to(canvas.origin + QPoint(-3, -25)))
        for name, text in (("fold", "Fold all loops"), ("focus", "Focus on the value, or the block's neighbours")):
            self.measure(name, self.command(text))
            self.rest()
            self.measure("unfold", self.command("Show everything"))
            self.rest()

    def allocate(self):
        """Until the first of the four allocators has its row."""

        def first_row():
            self.wait(lambda: self.window.panel("What if").rows or self.session.jobs.is_idle)

        self.measure("allocate", self.command("What if"), first_row)
        self.session.jobs.interrupt()
        self.hold(self.command("Events"))
        self.rest()

    def export(self):
        """Until the dialog has its preview."""
        dialog = self.application.activeModalWidget
        self.measure("export", self.command("Export…"), lambda: self.wait(lambda: dialog().is_idle))
        self.hold(dialog().reject)
        self.rest()

    def save(self):
        from mirviz.app.features.saving.actions import Saving

        saving = self.window.findChild(Saving)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "probe.mirviz"
            self.measure("save", lambda: saving.save_to(path), lambda: self.wait(lambda: saving.is_idle))
            self.measure("reopen", lambda: self.session.open(Request(Input(str(path)))), self.rest)


if __name__ == "__main__":
    started, mode, file, function, another = [*sys.argv[1:], None, None][:5]
    probe = Probe(float(started), file, function)
    probe.open()
    if another:
        probe.open_another(another)
    else:
        probe.check()
    probe.use(mode)
    times = {name: sorted(each)[int(len(each) * 0.95)] for name, each in probe.times.items()}
    print(json.dumps(probe.figures | {"times": times, "freezes": probe.freezes}))
    probe.window.close()
