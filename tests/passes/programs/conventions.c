#include "common.h"
#define CALLEE(name, ...) APART __attribute__((__VA_ARGS__)) long name(long a, long b) { CROWD; return SUM + a * b; }
CALLEE(most, preserve_most)
APART __attribute__((preserve_all)) long all(long a, long b) { return a * b + one; }
CALLEE(none, preserve_none)
CALLEE(swift, swiftcall)
#ifdef __x86_64__
CALLEE(own, ms_abi)
CALLEE(other, regcall)
#else
CALLEE(own, aarch64_vector_pcs)
CALLEE(other, speculative_load_hardening)
#endif
APART __attribute__((swiftcall)) long fails(long a, void *__attribute__((swift_context)) self,
                                            void **__attribute__((swift_error_result)) error) {
  CROWD;
  if (a) *error = self;
  return SUM;
}
APART long last(long a, long b) { return a - b; }
APART long tail(long a, long b) { CROWD; __attribute__((musttail)) return last(SUM, a * b); }
int main(void) {
  CROWD;
  double d = one * 0.5, e = one * 0.25;
  void *error = 0;
  long total = most(c0, c1) + all(c2, c3) * 3 + own(c4, c5) * 5 + other(c6, c7) * 7 + swift(c8, c9);
  total += none(c10, c11) + tail(c1, c2) + fails(c0, &error, &error);
  printf("%ld %ld %a %d\n", total, SUM, d + e * total, error != 0);
}
