import subprocess
from contextlib import contextmanager

from tests.support.tools import tool


@contextmanager
def virtual_display():
    """A real X server of one's own, as a value for DISPLAY."""
    command = [tool("Xvfb"), "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()
