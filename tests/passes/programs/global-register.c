#include "common.h"
register long counter __asm__(REGISTER);
APART void bump(void) { counter += 1; }
APART long crowded(long n) {
  CROWD;
  for (long i = 0; i < n; i++) { c0 += c11 * i; c1 ^= c0; c2 += c1; c3 -= c2; c4 += c3 * c5; c6 ^= c4 + c7 * c8; c9 += c6 * c10; }
  return SUM;
}
APART long around_a_call(long which) {
  long before = counter;
  bump();
  long after = counter;
  return (which ? before : after) + before * 3 + after * 3;
}
APART long in_both_arms(long which) {
  if (which) { bump(); return counter * 7 + get(1); }
  return counter * 7 - get(2);
}
int main(void) {
  long saved = counter;
  counter = 100;
  long a = crowded(get(4)), b = around_a_call(one), c = around_a_call(one - 1), d = in_both_arms(one), last = counter;
  counter = saved;
  printf("%ld %ld %ld %ld %ld\n", a, b, c, d, last);
}
