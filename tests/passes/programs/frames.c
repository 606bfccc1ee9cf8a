#include <stdarg.h>
#include <string.h>
#include "common.h"
APART long fill(char *p, long n, long alignment) { memset(p, 1, n); return (long)p % alignment + p[n - 1]; }
APART long realigned(long n) {
  CROWD;
  _Alignas(128) char fixed[40];
  long total = fill(fixed, 40, 128);
  for (long i = 1; i < n; i++) { char varying[i * 24]; total += fill(varying, i * 24, 1) + fixed[i] * c3; }
  return total + fill(__builtin_alloca(n * 9), n * 9, 16) + SUM;
}
APART long large(long n) {
  CROWD;
  char fixed[70000], varying[n];
  return fill(fixed, sizeof fixed, 1) + fill(varying, n, 1) + SUM;
}
APART double variadic(int n, ...) {
  CROWD;
  va_list rest; va_start(rest, n);
  double total = 0;
  while (n--) { total = total * 2 + va_arg(rest, double); total += get(va_arg(rest, long)); }
  va_end(rest);
  return total + SUM;
}
APART long addresses(void) { CROWD; return SUM + (__builtin_frame_address(0) != 0) + (__builtin_return_address(0) != 0); }
APART long computed_goto(const char *program) {
  static void *table[] = {&&add, &&twice, &&swap, &&end};
  CROWD;
  long a = 1, b = 2, t;
  goto *table[*program++ - '0'];
add: a += get(b); goto *table[*program++ - '0'];
twice: b *= 2; c1 += a; goto *table[*program++ - '0'];
swap: t = a; a = b; b = t; goto *table[*program++ - '0'];
end: return a * 1000 + b + SUM;
}
int main(void) {
  printf("%ld %ld %ld %ld\n", realigned(get(5)), large(get(9)), addresses(), computed_goto(one ? "01202210023" : "3"));
  printf("%a\n", variadic(9, 1., 1L, 2., 2L, 3., 3L, 4., 4L, 5., 5L, 6., 6L, 7., 7L, 8., 8L, 9., 9L));
}
