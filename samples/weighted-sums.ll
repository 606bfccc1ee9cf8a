; Four weighted sums in one loop, which keeps many values live across a call on a rare path.
target triple = "aarch64-unknown-linux-gnu"

declare void @report(i64)

define i64 @weighted_sums(ptr %a, ptr %b, ptr %c, ptr %d, i64 %n, i64 %wa, i64 %wb, i64 %wc, i64 %wd, i64 %limit) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sa = phi i64 [ 0, %entry ], [ %sa.new, %latch ]
  %sb = phi i64 [ 0, %entry ], [ %sb.new, %latch ]
  %sc = phi i64 [ 0, %entry ], [ %sc.new, %latch ]
  %sd = phi i64 [ 0, %entry ], [ %sd.new, %latch ]
  %pa = getelementptr i64, ptr %a, i64 %i
  %pb = getelementptr i64, ptr %b, i64 %i
  %pc = getelementptr i64, ptr %c, i64 %i
  %pd = getelementptr i64, ptr %d, i64 %i
  %xa = load i64, ptr %pa
  %xb = load i64, ptr %pb
  %xc = load i64, ptr %pc
  %xd = load i64, ptr %pd
  %ya = mul i64 %xa, %wa
  %yb = mul i64 %xb, %wb
  %yc = mul i64 %xc, %wc
  %yd = mul i64 %xd, %wd
  %sa.new = add i64 %sa, %ya
  %sb.new = add i64 %sb, %yb
  %sc.new = add i64 %sc, %yc
  %sd.new = add i64 %sd, %yd
  %over = icmp sgt i64 %sd.new, %limit
  br i1 %over, label %rare, label %latch, !prof !0

rare:
  call void @report(i64 %i)
  br label %latch

latch:
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop

exit:
  %ab = xor i64 %sa.new, %sb.new
  %cd = xor i64 %sc.new, %sd.new
  %all = add i64 %ab, %cd
  ret i64 %all
}

!0 = !{!"branch_weights", i32 1, i32 1000}
