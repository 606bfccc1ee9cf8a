; A real fault of LLVM 22. Speculative load hardening reads a value after the jump through the table, but leaves a
; `killed` flag on it there. Nothing says so until the verifier is on.

target datalayout = "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-apple-macosx10.4.0"

define i32 @scale(i32 %x) {
entry:
  %mul = mul nsw i32 %x, 3
  %add = add nsw i32 %mul, 1
  ret i32 %add
}

define i32 @dispatch(i32 %op, ptr %next) speculative_load_hardening nounwind {
entry:
  %cmp20 = icmp sgt i32 %op, 0
  br i1 %cmp20, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  %sum.0.lcssa = phi i32 [ 0, %entry ], [ %add, %for.body ]
  switch i32 %op, label %sw.epilog [
    i32 0, label %sw.bb
    i32 1, label %sw.bb2
    i32 2, label %sw.bb5
    i32 3, label %sw.bb7
    i32 4, label %cleanup
  ]

for.body:
  %i.022 = phi i32 [ %inc, %for.body ], [ 0, %entry ]
  %sum.021 = phi i32 [ %add, %for.body ], [ 0, %entry ]
  %call = tail call i32 %next(i32 %i.022)
  %add = add nsw i32 %call, %sum.021
  %inc = add nuw nsw i32 %i.022, 1
  %exitcond.not = icmp eq i32 %inc, %op
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body

sw.bb:
  %call1 = tail call i32 @step(i32 1)
  br label %cleanup

sw.bb2:
  %call3 = tail call i32 @step(i32 7)
  %add4 = add nsw i32 %call3, 1
  br label %cleanup

sw.bb5:
  %call6 = tail call i32 @step(i32 %sum.0.lcssa)
  %mul = mul nsw i32 %call6, 5
  br label %cleanup

sw.bb7:
  %call8 = tail call i32 @step(i32 %sum.0.lcssa)
  %sub = sub nsw i32 %call8, %sum.0.lcssa
  br label %cleanup

sw.epilog:
  %call10 = tail call i32 %next(i32 %sum.0.lcssa)
  br label %cleanup

cleanup:
  %retval.0 = phi i32 [ %call10, %sw.epilog ], [ %call1, %sw.bb ], [ %add4, %sw.bb2 ], [ %mul, %sw.bb5 ], [ %sub, %sw.bb7 ], [ %sum.0.lcssa, %for.cond.cleanup ]
  ret i32 %retval.0
}

declare i32 @step(i32)
