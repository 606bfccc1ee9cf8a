// Eight values live across the call, and x86-64 preserves six registers. The loop never uses b, c or d.
long next(long);

long crowded(long *p, long n, long a, long b, long c, long d) {
  long sum = 0;
  for (long i = 0; i < n; i++)
    sum += next(p[i]) * a;
  return (sum ^ b) * c + d;
}
