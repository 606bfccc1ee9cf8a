/* For any target: calls, a jump table, selects, double-width integers, and more live values than it has registers. */
long long fetch(int, long long);

long long mix(const volatile int *p, int n, long long seed) {
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19)
#define LOAD(i) int v##i = p[i];
#define ADD(i) sum = (sum << 1) ^ v##i;
  EACH(LOAD)
  int sum = 0;
  for (int i = 0; i < n; i++) {
    switch (p[i]) {
    case 0: seed += fetch(v0, seed); break;
    case 1: v1 = v2 > v3 ? v4 : v5 + i; break;
    case 2: seed ^= fetch(i, v6); break;
    case 3: v7 -= (int)(seed >> 32); break;
    case 4: v8 = v9 < 0 ? -v9 : v8; break;
    case 5: return seed;
    }
    EACH(ADD)
  }
  return seed + sum;
}
