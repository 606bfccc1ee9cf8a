// Functions to trace, and a main that prints what they give.
extern int printf(const char *, ...);
#ifdef NATIVE
#define SHOW(x) printf("%ld ", (long)(x))
#else
#define SHOW(x)
#endif
#define APART __attribute__((noinline))

APART int collatz(long n) {
  int steps = 0;
  while (n != 1) { SHOW(n); if (n & 1) { n = 3 * n + 1; __asm__ volatile(""); } else n /= 2; steps++; }
  return steps;
}
APART long fib(int n) { return n < 2 ? n : fib(n - 1) * 3 % 1000 + (fib(n - 2) ^ 1); }
APART static long mix(long a, long b) { return a * 31 + b; }
APART long crowded(const long *p, int n) {
  long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12, m = 13;
  for (int x = 0; x < n; x++) {
    a += p[x]; b ^= a; c += b; d = mix(d, c); e += d; f ^= e; g += f; h -= g; i ^= h; j += i; k ^= j; l += k; m ^= l;
  }
  return a + b + c + d + e + f + g + h + i + j + k + l + m;
}
APART double halve(double x, double y) { while (x != y && x > 1) x /= 2; return x; }
APART int vowels(const char *s) {
  int n = 0;
  for (; *s; s++) switch (*s) { case 'a': n += 1; break; case 'b': n *= 3; break; case 'c': n ^= 9; break;
    case 'd': n <<= 2; break; case 'e': n = n / 3 + 7; break; case 'f': n = -n; break; }
  return n;
}
APART void sort(int *v, int n) {
  for (int i = 1; i < n; i++) for (int j = i; j && v[j - 1] > v[j]; j--) { int t = v[j]; v[j] = v[j - 1]; v[j - 1] = t; }
}

int main(void) {
  long numbers[] = {5, -7, 11};
  printf("\ncollatz %d\n", collatz(6));
  printf("fib %ld\n", fib(6));
  printf("crowded %ld\n", crowded(numbers, 3));
  printf("halve %g\n", halve(40, 2.5));
  printf("vowels %d\n", vowels("faced a bead"));
}
