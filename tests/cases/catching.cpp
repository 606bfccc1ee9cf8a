// Values that are computed before, between and after calls that throw, and again in the handlers.
extern "C" int printf(const char *, ...);
extern "C" int risky(int); // throws if its argument is a multiple of 3
static volatile int sink;

struct Guard {
  int *total, by;
  ~Guard() { *total = *total * 3 + by; }
};

__attribute__((noinline)) int repeated(int a, int b) {
  int x = a * b;
  try {
    x += risky(a) + (a ^ b) * 5;
    x += risky(b) + (a ^ b) * 7;
  } catch (...) {
    x += (a ^ b) * 5 + a * b;
  }
  return x + (a ^ b) * 7;
}

__attribute__((noinline)) int arms(int a, int b, int *p) {
  try {
    if (a & 4)
      return risky(a) + a * b + *p;
    sink = 1;
    return risky(b) - a * b - *p;
  } catch (...) {
    return a * b ^ *p;
  }
}

__attribute__((noinline)) int looping(int n, int b) {
  int total = 1, last = 0;
  for (int i = 0; i < n; i++) {
    try {
      Guard guard{&total, i * b};
      last = risky(i + b);
      total += risky(last) > b ? last : i * b;
    } catch (...) {
      total ^= last + i * b;
    }
  }
  return total + last;
}

__attribute__((noinline)) double floating(double d, int a) {
  double e = d * d;
  try {
    e = e / risky(a) + d * 3;
    risky(a + 1);
  } catch (...) {
    e -= d * 3;
  }
  return e;
}

int main() {
  for (int a = 1; a < 9; a++)
    for (int b = 1; b < 5; b++) {
      int cell = a - b;
      printf("%d %d %d %g\n", repeated(a, b), arms(a, b, &cell), looping(a, b), floating(b / 4.0, a));
    }
}
