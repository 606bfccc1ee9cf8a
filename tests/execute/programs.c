// Functions that need each of the passes that finish a step, and each kind of relocation.
typedef unsigned long word;
extern int printf(const char *, ...);
extern void *memcpy(void *, const void *, word);
extern int consume(int *);
extern long many(long, long, long, long, long, long, long, long, long, long);
static int table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
static const char *const names[] = {"zero", "one", "two"};
_Thread_local int calls = 7;
int total;

__attribute__((noinline)) static int twice(int x) { return 2 * (x & 0xffff) + calls++; }
int gcd(unsigned a, unsigned b) { while (b) { unsigned r = a % b; a = b; b = r; } return a; }
int choose(int k, unsigned x) {
  switch (k) {
  case 1: return twice(x);
  case 2: return table[x & 7]++;
  case 3: return printf("%s %d %f\n", names[x % 3], x, x / 4.0);
  case 4: total ^= x; return x >> 3;
  case 5: return x * 77;
  case 6: return gcd(x, 36);
  default: return -1;
  }
}
long pushes(long a, long b) { long kept[2] = {a, b}; consume((int *)kept); return many(a, b, 1, 2, 3, 4, 5, 6, 7, b) ^ kept[1]; }
long stacked(long a, long b, long c, long d, long e, long f, long g, long h, long i, signed char j) { return a ^ b ^ c ^ d ^ e ^ f ^ g ^ (h >> 1) ^ (i >> 2) ^ j; }
double mean(const float *values, unsigned char n) { double sum = 0; for (int i = 0; i < n; i++) sum += values[i]; return sum / (n + 1); }
unsigned sized(unsigned char n) { volatile unsigned char v[n + 1]; for (int i = 0; i <= n; i++) v[i] = i * 3; return v[n / 2]; }
__attribute__((noinline)) static long sum(int n, ...) { __builtin_va_list l; __builtin_va_start(l, n); long s = 0; while (n--) s += __builtin_va_arg(l, int); __builtin_va_end(l); return s; }
long variadic(int a, int b) { return sum(9, a, b, 1, 2, 3, 4, 5, 6, a); }
struct big { long a[5]; };
struct big swapped(struct big b) { long t = b.a[0]; b.a[0] = b.a[4]; b.a[4] = t; return b; }
unsigned __int128 divided(unsigned __int128 a, word b) { return a / (b | 1); }
#ifdef __x86_64__
double extended(double a, double b) { volatile long double c = a; return c * b + c; }
#endif
