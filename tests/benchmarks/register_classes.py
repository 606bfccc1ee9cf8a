"""Ask LLVM every question about register classes that mirviz works out for itself, and count the disagreements.

Needs llvm-22-dev and g++.
"""

import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from mirviz.targets import from_triple

GENERATOR = Path(__file__).parents[2] / "resources" / "targets" / "generator.cpp"
ORACLE = f"""
#define main generate
#include "{GENERATOR}"
#undef main
int main(int, char **Arguments) {{
  InitializeAllTargetInfos(); InitializeAllTargets(); InitializeAllTargetMCs();
  Probe P(json::Object{{{{"cpu", ""}}, {{"attributes", json::Object()}}}}, Arguments[1]);
  auto name = [&](const TargetRegisterClass *RC) {{ return RC ? P.name(RC) : "None"; }};
  std::vector<const TargetRegisterClass *> Classes;
  for (auto *RC : P.TRI->regclasses())
    if (P.TRI->getNumRegClasses() < 200 || name(RC).size() < 16) Classes.push_back(RC);
  for (auto *A : Classes) {{
    for (auto *B : Classes)
      outs() << "common_subclass " << name(A) << " " << name(B) << " " << name(P.TRI->getCommonSubClass(A, B)) << "\\n";
    for (unsigned I = 1; I < P.TRI->getNumSubRegIndices(); ++I) {{
      StringRef Index = P.TRI->getSubRegIndexName(I);
      auto *With = P.TRI->getSubClassWithSubReg(A, I);
      outs() << "subclass_with " << name(A) << " " << Index << " " << name(With) << "\\n";
      if (With)
        for (auto *B : Classes)
          outs() << "matching_superclass " << name(A) << " " << name(B) << " " << Index << " "
                 << name(P.TRI->getMatchingSuperRegClass(A, B, I)) << "\\n";
    }}
  }}
}}
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        oracle = Path(folder, "oracle")
        flags = subprocess.check_output(["llvm-config-22", "--cxxflags", "--ldflags", "--libs"], text=True).split()
        subprocess.run(["g++", "-xc++", "-", "-o", oracle, *flags], input=ORACLE, text=True, check=True)
        for triple in ("x86_64-linux", "i686-linux", "aarch64-linux", "armv7-linux", "riscv64-linux"):
            target, asked, differing = from_triple(triple), Counter(), []
            for line in subprocess.check_output([oracle, triple], text=True).splitlines():
                question, *arguments, answer = line.split()
                # Artificial parts appear in no code, and LLVM's answer for AArch64's `hsub` is not even a subclass.
                if re.search("dummy|phony|grh16|sub_32_hi|^subclass_with .* hsub ", line):
                    continue
                asked[question] += 1
                if (ours := str(getattr(target, question)(*arguments))) != answer:
                    differing.append(f"{line}, not {ours}")
            print(triple, dict(asked), f"{len(differing)} differ", *differing[:8], sep="\n  ")


if __name__ == "__main__":
    main()
