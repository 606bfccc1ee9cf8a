"""Start the window as `mirviz FILE` does, use it, and print what that took as JSON. `window.py` runs this.

python -m tests.benchmarks.probe STARTED_AT open|use FILE [FUNCTION]
"""

import json
import sys
import time

from mirviz.app.launch import start_window
from mirviz.app.opening import Request
from mirviz.sources import Input


class Probe:
    def __init__(self, started, file, function):
        self.started = started
        self.application, self.window = start_window(Request(Input(file), function=function) if file else None)
        self.session, self.cfg = self.window.session, self.window.cfg
        self.figures = {}
        self.freeze = 0

    def turn(self):
        """One turn of the event loop. The longest is the longest that a key would have had to wait."""
        start = time.perf_counter()
        self.application.processEvents()
        self.freeze = max(self.freeze, time.perf_counter() - start)

    def wait(self, condition):
        while not condition():
            self.turn()
            if self.window.banner.isVisible():
                raise SystemExit(self.window.banner.message.text())
            time.sleep(0.001)

    def rest(self):
        from mirviz.app.panels.panel import Panel

        panels = self.window.findChildren(Panel)
        self.wait(lambda: self.session.jobs.is_idle and not any(panel.is_behind for panel in panels))

    def timed(self, action):
        """Milliseconds until the graph shows the result."""
        start = time.perf_counter()
        action()
        self.freeze = max(self.freeze, time.perf_counter() - start)
        self.wait(lambda: self.cfg.sheet and not self.cfg.thinker.is_busy)
        self.cfg.canvas.repaint()
        return (time.perf_counter() - start) * 1000

    def open(self):
        import psutil

        self.turn()
        self.freeze = 0  # nobody waits on a window that is not up yet
        self.wait(lambda: self.cfg.sheet)
        self.cfg.canvas.repaint()
        self.figures["picture"] = time.time() - self.started
        self.wait(lambda: len(self.session.listed_steps()) > 1 or not self.session.is_loading)
        self.figures["steppable"] = time.time() - self.started
        self.wait(lambda: not self.session.is_loading)
        self.figures["whole"] = time.time() - self.started
        own = psutil.Process()
        self.figures["megabytes"] = sum(p.memory_full_info().pss for p in (own, *own.children(recursive=True))) / 2**20
        self.figures["blocks"] = max(len(step.function.blocks) for step in self.session.steps)

    def use(self):
        from PySide6.QtCore import QPoint

        from mirviz.draw.overlays import OVERLAYS
        from mirviz.draw.viewpoint import Selection

        session, canvas, times = self.session, self.cfg.canvas, {}

        def measure(name, action):
            times.setdefault(name, []).append(self.timed(action))
            self.rest()

        self.rest()
        for _ in session.listed_steps()[1:]:
            measure("step", lambda: session.step_by(1))
        session.go_to(next((i for i, step in enumerate(session.steps) if step.allocation), 1) - 1)
        self.rest()
        site = next(site for site in session.viewpoint.function.sites() if site.instruction.uses)
        use = site.instruction.uses[0]
        chosen = Selection(None, site.id, site.instruction.operands.index(use), use.name, session.viewpoint.index)
        measure("choose", lambda: session.select(chosen))
        for name in (overlay.name for overlay in OVERLAYS if overlay.title):
            measure(f"overlay {name}", lambda name=name: session.toggle_overlay(name))
            session.toggle_overlay(name)
        measure("search", lambda: session.update(search="COPY"))
        for factor in [0.8] * 22 + [1.25] * 22:
            times.setdefault("frame", []).append(self.timed(lambda factor=factor: canvas.zoom(factor)))
            canvas.redraw()
            self.timed(lambda: None)
            times["frame"] += [self.timed(lambda: canvas.move_to(canvas.origin + QPoint(-3, -25))) for _ in range(3)]
        self.figures |= {name: sorted(each)[int(len(each) * 0.95)] for name, each in times.items()}


if __name__ == "__main__":
    started, mode, file, function = [*sys.argv[1:], None, None][:4]
    probe = Probe(float(started), file, function)
    probe.open()
    if mode == "use":
        probe.use()
    print(json.dumps(probe.figures | {"freeze": probe.freeze * 1000}))
    probe.window.close()
