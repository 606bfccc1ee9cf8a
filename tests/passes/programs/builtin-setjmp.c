#include "common.h"
void *buffer[5];
APART void leave(long now) { if (now) __builtin_longjmp(buffer, 1); }
APART long f(long n) {
  const long a = get(1), b = get(2), c = get(3);
  if (__builtin_setjmp(buffer)) return a * 100 + b * 10 + c;
  long x = a, y = b, z = c;
  for (long i = 0; i < n; i++) { leave(i == 3); x += get(y); y += get(z); z += get(x); }
  return x ^ y ^ z;
}
int main(void) { printf("%ld\n", f(get(10))); }
