import gc
import weakref

import mirviz
from mirviz.analysis.liveness import liveness

CODE = "bb.0:\n  %a = INPUT\n  %b = ADD %a, 1\n  RET %b\n"


def test_a_result_is_computed_once():
    function = mirviz.load_text(CODE)["input"].function
    assert liveness(function) is liveness(function)


def test_only_the_latest_results_are_kept():
    functions = [mirviz.load_text(CODE, passes="")["input"].function for _ in range(30)]
    results = [weakref.ref(liveness(function)) for function in functions]
    gc.collect()
    assert results[-1]() and not any(result() for result in results[:20])


def test_no_cache_keeps_a_function_alive():
    timeline = mirviz.load(mirviz.sample("register-rich.x86.mir"), registers=3)
    for step in timeline:
        for view in ("cfg", "phi-web", "live-ranges", "interference", "registers"):
            step.picture(view, overlays="copies,pressure,live-ranges,live-sets,changes", select="bb.0:1").data()
    timeline["color"].picture("interference", decision=2).data()
    functions = [weakref.ref(step.function) for step in timeline]
    del timeline, step
    gc.collect()
    assert not any(function() for function in functions)
