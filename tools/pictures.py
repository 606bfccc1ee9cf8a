"""Make every picture in the README and the manual: `make pictures`. It needs Xvfb and LLVM 22."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from mirviz.app.features.table import FEATURES
from mirviz.passes import Settings
from tests.support.display import virtual_display

ROOT = Path(__file__).parents[1]
OUT = ROOT / "docs" / "pictures"
SAMPLES = ROOT / "samples"

IF_CONVERSION = (
    "if-conversion.aarch64.mir --passes llc:early-ifcvt --step early-ifcvt"
    " --note 'bb.0:8=Both arms run, and a select picks one.'"
)
EXPORTS = {
    "fold": "select-fold.aarch64.mir --step csel-fold --overlays changes,reasons",
    "phi-web": "phi-web.aarch64.mir --step opt-phis --view phi-web",
    "registers": "logs/across-a-call.x86.log --step virtregrewriter --view registers --select bb.0:21",
    "greedy": "weighted-sums.ll --view interference --decision 29",
    "if-conversion": f"{IF_CONVERSION} --before-after --highlight %8 --title 'Early if-conversion'"
    " --note 'bb.0:4@input=This branch is hard to predict.'",
    "column": f"{IF_CONVERSION} --arrange merged --width 84mm --theme print --no-title",
}


def window(app):
    from mirviz.app.features.opening.gallery import samples

    app.session.open(samples()[0].request)
    app.settle().press("Right").click("bb.4:1", operand=1).press("F")


def decision(app):
    app.open("exercise.tac", settings=Settings(registers=3)).press(*"....")


def miscompile(app):
    app.open("failures/lost-product.mirviz")


def why(app):
    from mirviz.app.features.counts.panel import CountsPanel

    app.open("failures/slower-loop.c", step="greedy", target="x86-64", flags=("-fno-omit-frame-pointer",))
    counts = app.press("Alt+6").settle().window.findChild(CountsPanel)
    app.click_point(counts.costliest).click_point(counts.why).settle()


def ir(app):
    app.open("weighted-sums.ll").press("Alt+L")
    app.click(str(next(site.at for site in app.viewpoint.function.sites() if "%ir." in site.instruction.memory)))


def photograph(scene):
    from PySide6.QtWidgets import QApplication

    from mirviz.app.shell.window import Window
    from tests.support.driver import Driver

    application = QApplication.instance() or QApplication([])
    app = Driver(Window(FEATURES))
    app.window.resize(1366, 768)
    app.window.show()
    app.window.activateWindow()
    app.wait_until(lambda: application.activeWindow() is app.window)
    scene(app)
    app.session.may_leave.clear()
    app.settle().window.grab().save(str(OUT / f"{scene.__name__}.png"))
    app.window.settings.clear()
    app.window.close()


def main():
    OUT.mkdir(exist_ok=True)
    for name, arguments in EXPORTS.items():
        command = [sys.executable, "-m", "mirviz", "export", *shlex.split(arguments), "--scale", "1.5"]
        subprocess.run([*command, "-o", OUT / f"{name}.png"], cwd=SAMPLES, check=True)
    with virtual_display() as display, tempfile.TemporaryDirectory() as home:
        os.environ.update(DISPLAY=display, QT_QPA_PLATFORM="xcb", XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        # Qt cannot outlive its display, so the window is another process's.
        subprocess.run([sys.executable, "-m", "tools.pictures", "screenshots"], cwd=ROOT, check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["screenshots"]:
        os.chdir(SAMPLES)  # the window shows the command, with the path as it is given
        for each in (window, decision, miscompile, why, ir):
            photograph(each)
    else:
        main()
