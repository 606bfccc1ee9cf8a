"""Hold the steps of LLVM's pipeline against what `llc -stop-after` writes.

python -m tests.benchmarks.pipeline
"""

from itertools import product

from mirviz.mir.reader import Module
from mirviz.sources import Input, open_source
from mirviz.timeline.step_names import step_index
from tests.benchmarks import inputs
from tests.support import tools
from tests.support.pipelines import outline

CHECKED = ("finalize-isel", "machine-cse", "twoaddressinstruction", "greedy", "virtregrewriter", "block-placement")


def main():
    print("Functions whose blocks, edges and instructions are those of llc -stop-after, at each pass.")
    for program, target in product(("stb_sprintf", "stb_image", 1, 2, 3), tools.TRIPLES):
        path = inputs.compiled(program, target)
        source = open_source(Input(str(path)))
        source.prepare(source.names())
        ours = {}
        for name in source.names():
            timeline = list(source.steps(name))
            for each in CHECKED:
                step = timeline[step_index(timeline, each)]
                ours.setdefault(f"{each},{step.origin.instance - 1}", {})[name] = outline(step.function)
        same = total = 0
        for stop, outlines in ours.items():
            theirs = Module(tools.run("llc-22", path, f"-stop-after={stop}", "-o", "-").stdout)
            differing = [name for name, found in outlines.items() if found != outline(theirs.function(name))]
            same, total = same + len(outlines) - len(differing), total + len(outlines)
            if differing:
                print(f"  differ after {stop}: {' '.join(differing)}")
        print(f"{path.name:<32} {same} of {total}", flush=True)


if __name__ == "__main__":
    main()
