# Broken compiles. Each opens on its problem.

- file: failures/stale-kill.ll
  title: From a verifier error to a small test
  watch: A real fault of LLVM 22, which needs that llc. x86-slh leaves a killed flag on a value that later blocks read.
    F8 goes through the problems, F9 saves a .mir test of the pass, and Shift+F9 reduces the input.

- file: failures/wrong-register.log
  title: An allocation that loses a value
  watch: This log was edited so that a product lands in $w2, which still holds the limit. The code is well formed, and
    LLVM's verifier would accept it. The red path leads from the overwrite to the reads.

- file: failures/lost-across-a-call.mir
  title: A value lost across a call
  watch: $w9 is live into bb.2, but the call on one of the two paths does not preserve it. $w19 is callee-saved and
    survives.

- file: failures/lost-product.mirviz
  title: A silent miscompile
  watch: A real fault of LLVM 16, recorded. The verifier accepts this code, but running it shows that machine-cp renamed
    $esi to $ecx, which the assembly then clears. The Problems panel has the right run beside the wrong one.
