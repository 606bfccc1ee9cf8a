"""Small functions on which the back end's IR passes have work to do."""

SUM = """
int g(int);
int sum(int *a, int n, int k) {
  int s = 0;
  for (int i = 0; i < n; i++) {
    switch (a[i * 3] & 7) {
      case 0: s += g(i); break;
      case 1: s ^= k; break;
      case 5: s *= k; break;
      default: s--;
    }
  }
  return s;
}
"""

# Every llc from 14 reads this. `error:` is a label that looks like a diagnostic.
STRIDE = """
target triple = "x86_64-linux-gnu"

define i32 @other(i32 %x) {
  ret i32 %x
}

define i32 @stride(ptr %a, i64 %n, i32 %k) {
entry:
  %empty = icmp eq i64 %n, 0
  br i1 %empty, label %error, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ %k, %entry ], [ %mixed, %loop ]
  %at = mul i64 %i, 3
  %p = getelementptr i32, ptr %a, i64 %at
  %v = load i32, ptr %p
  %mixed = xor i32 %s, %v
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %mixed
error:
  ret i32 -1
}
"""
