#include <fenv.h>
#include "common.h"
#pragma STDC FENV_ACCESS ON
APART double spread(double a, double b) {
  fesetround(FE_UPWARD);
  double up = a / b;
  fesetround(FE_DOWNWARD);
  double down = a / b;
  fesetround(FE_TONEAREST);
  return up - down;
}
APART double either(long which, double a, double b) {
  if (which) { fesetround(FE_UPWARD); a /= b; a *= 2; } else { fesetround(FE_DOWNWARD); a /= b; one = 1; }
  fesetround(FE_TONEAREST);
  return a;
}
APART long double extended(long double a, long double b, long n) {
  fesetround(FE_UPWARD);
  long double up = a / b, sum = 0;
  fesetround(FE_DOWNWARD);
  for (long i = 0; i < n; i++) sum += (long)(a * i) + (up - a / b) * get(i);
  fesetround(FE_TONEAREST);
  return sum + (up > a ? up : b);
}
APART int raises(double a, double b) {
  feclearexcept(FE_ALL_EXCEPT);
  double unused = a / b;
  return fetestexcept(FE_DIVBYZERO) != 0;
}
int main(void) {
  printf("%a %a %a %La %d\n", spread(one, 3), either(1, one, 3), either(0, one, 3), extended(one, 3, get(2)), raises(one, 0));
}
