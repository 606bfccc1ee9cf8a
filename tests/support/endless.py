"""A function that keeps the emulator busy."""

#: It returns at once for an even argument, and never for an odd one.
ENDLESS = """
target triple = "x86_64-linux-gnu"
define i64 @spin(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %j, %loop ]
  %j = mul i64 %i, 5
  %done = trunc i64 %j to i1
  br i1 %done, label %loop, label %end
end:
  ret i64 %j
}
"""
