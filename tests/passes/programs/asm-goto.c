#include "common.h"
#ifdef __x86_64__
#define JUMP_IF_ODD(x, label) "test $1, " x "; jnz " label "\n"
#define INCREMENT(x) "inc " x "\n"
#else
#define JUMP_IF_ODD(x, label) "tbnz " x ", 0, " label "\n"
#define INCREMENT(x) "add " x ", " x ", 1\n"
#endif
APART long joins(long a, long b) {
  CROWD;
  long x = a * b;
  __asm__ goto(JUMP_IF_ODD("%0", "%l1") :: "r"(a) : "cc" : out);
  x = get(x + 1);
  __asm__ goto(JUMP_IF_ODD("%0", "%l1") :: "r"(b) : "cc" : out);
  x *= 5;
out:
  return x + SUM;
}
APART long outputs(long n) {
  CROWD;
  long total = 0, x = n;
  for (long i = 0; i < n; i++) {
    __asm__ goto(INCREMENT("%0") JUMP_IF_ODD("%0", "%l[odd]") : "+r"(x) :: "cc" : odd);
    total += get(i) * x;
    continue;
  odd:
    total ^= get(3) + x + c4;
  }
  return total + x + SUM;
}
APART long loops(long n) {
  long a = 1, b = 2;
again:;
  long t = a; a = b + get(n); b = t; n >>= 1;
  __asm__ goto(JUMP_IF_ODD("%0", "%l1") :: "r"(n) : "cc" : again);
  return a * 100 + b;
}
int main(void) {
  for (long i = 0; i < 4; i++) printf("%ld %ld %ld\n", joins(get(i + 2), get(i / 2 + 4)), outputs(get(i + 3)), loops(get(7 << i)));
}
