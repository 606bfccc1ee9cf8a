// Twelve values live across a call. That is more than a call preserves, so the allocator must spill some.
long seed(void);

long across_a_call(const long *in) {
  long a = in[0], b = in[1], c = in[2], d = in[3], e = in[4], f = in[5];
  long g = in[6], h = in[7], i = in[8], j = in[9], k = in[10], l = in[11];
  long x = seed();
  return (((((x * a + b) * c + d) * e + f) * g + h) * i + j) * k + l;
}
