// The loop needs six values after its call. x86-64 preserves six registers, or five if it keeps a frame pointer.
long next(long);

long scaled_sum(const long *p, long n, long scale, long mask) {
  long sum = 0;
  for (long i = 0; i < n; i++)
    sum += (next(p[i]) & mask) * scale;
  return sum;
}
