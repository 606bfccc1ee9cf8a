"""The real command, in a real X server, and from a wheel."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from mirviz.draw.qt_errors import missing_library
from mirviz.files import SAMPLES
from tests.support.display import virtual_display
from tests.support.tools import posix_only, tool

BARE = {
    name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
}
MIRVIZ = [sys.executable, "-m", "mirviz"]


@pytest.mark.parametrize(
    ("variables", "advice"), [({}, "there is no display"), ({"DISPLAY": ":4095"}, "check DISPLAY")]
)
@posix_only
def test_with_no_display_it_says_what_to_do(variables, advice):
    done = subprocess.run(MIRVIZ, env=BARE | variables, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and advice in done.stderr and "mirviz export" in done.stderr


def run_window(body):
    """Launch the window, call a function of it with this body, and return how the process ended."""
    script = f"""
import sys
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget
from mirviz.app.features import table
from mirviz.app.launch import launch
from mirviz.files import SAMPLES
from mirviz.project.opening import Request
from mirviz.sources import Input

def use(window):{body}
def install(window):
    window.session.completed.connect(lambda: QTimer.singleShot(0, lambda: use(window)))
table.FEATURES = (*table.FEATURES, install)
sys.exit(launch(Request(Input(str(SAMPLES / "phi-web.x86.mir")))))
"""
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)


def test_a_window_that_is_activated_as_it_closes_ends_cleanly():
    done = run_window("""
    other = QWidget()
    other.show()
    other.activateWindow()
    QTest.qWaitForWindowActive(other)
    other.close()
    window.activateWindow()
    window.close()
    QApplication.processEvents()
    print(QApplication.focusWidget())
""")
    assert (done.returncode, done.stdout.strip()) == (0, "None") and "Traceback" not in done.stderr


def test_a_fault_in_an_event_handler_is_reported_and_the_window_stays():
    done = run_window("""
    class Faulty(QWidget):
        def event(self, event):  # as the canvas has; only then does PySide touch the exception
            return super().event(event)
        def paintEvent(self, event):
            QTimer.singleShot(0, lambda: (print(window.banner.message.text()), window.close()))
            self.deleteLater()
            [][1]
    Faulty(window).show()
""")
    assert done.returncode == 0 and "mirviz itself failed (IndexError" in done.stdout


def test_a_missing_library_is_named_with_its_packages():
    error = missing_library(ImportError("libEGL.so.1: cannot open shared object file: No such file or directory"))
    assert "libEGL.so.1" in str(error) and "apt install libegl1" in str(error)


def test_the_window_opens_and_no_process_outlives_it_even_if_it_is_killed(tmp_path):
    with virtual_display() as display:
        variables = BARE | {"DISPLAY": display, "XDG_CONFIG_HOME": str(tmp_path), "XDG_STATE_HOME": str(tmp_path)}
        with subprocess.Popen([*MIRVIZ, SAMPLES / "phi-web.x86.mir"], env=variables) as window:
            try:
                search = [tool("xdotool"), "search", "--sync", "--name", "phi-web.x86.mir"]
                subprocess.run(search, env=variables, timeout=120, check=True, capture_output=True)
                workers = psutil.Process(window.pid).children(recursive=True)
            finally:
                window.kill()
    _, alive = psutil.wait_procs(workers, timeout=20)
    assert len(workers) >= 2 and [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


def test_a_wheel_works_outside_the_checkout_with_its_samples_and_resources(tmp_path):
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    script = (
        "import sys; from mirviz.files import SAMPLES; from mirviz.cli import main; print(SAMPLES);"
        "main(['export', str(SAMPLES / 'select-fold.x86.mir'), '--step', 'csel-fold', '-o', 'out.png'])"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=BARE | {"PYTHONPATH": str(site)}
    )
    assert printed.decode().strip() == str(site / "mirviz" / "samples")
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")

    script = "from mirviz.files import SAMPLES; from mirviz.cli import main;"
    script += "main(['steps', str(SAMPLES / 'weighted-sums.ll'), '--decisions', '--json'])"
    without_llvm = BARE | {"PYTHONPATH": str(site), "PATH": ""}
    record = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=without_llvm))
    assert record["llvm"].startswith("the embedded LLVM")
    assert any(step.get("regions") for step in record["steps"]) and any(
        step.get("decisions") for step in record["steps"]
    )
    assert {"machine-scheduler", "greedy"} <= {step["pass"] for step in record["steps"] if step["events"]}
