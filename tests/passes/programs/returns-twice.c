#include <setjmp.h>
#include "common.h"
jmp_buf outer, inner;
APART void leave(jmp_buf to, long now) { if (now) longjmp(to, 1); }
APART double half(double x) { return x / 2 * one; }
APART long nested(long n) {
  CROWD;
  const double d = half(9);
  volatile int returns = 0;
  if (setjmp(outer) && ++returns > 2) return SUM + d * 2;
  long a = c0, b = c1, c = c2, e = c9;
  double x = d;
  for (long i = 0; i < n; i++) {
    const long before = a + i;
    if (setjmp(inner)) { printf("%ld %ld\n", before, c11); leave(outer, 1); }
    long t = before;
    for (long j = 0; j <= i; j++) { t += get(b); b ^= get(c); c += get(e); e -= get(t); x = half(x) + j; }
    a = t;
    leave(inner, i == 3);
  }
  return a + b + c + e + x;
}
int main(void) { printf("%ld\n", nested(get(9))); }
