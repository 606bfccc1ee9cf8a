#include <pthread.h>
#include "common.h"
APART long leave(long i) { if (i == 5 * one) pthread_exit(0); return i + 1; }
long (*volatile call)(long) = leave;
static inline void show(long (*v)[8]) { for (int i = 0; i < 8; i++) printf("%ld ", (*v)[i]); }
static inline void show_double(double *d) { printf("%a ", *d); }
int main(void) {
  long v[8] __attribute__((cleanup(show))) = {get(1), get(2), get(3), get(4), get(5), get(6), get(7), get(8)};
  double d __attribute__((cleanup(show_double))) = one;
  for (long i = 0; i < 9; i++) {
    v[0] += v[1] * i; v[4] ^= v[5] + v[6];
    v[1] = call(-i) + v[2]; d *= 1.5;
    v[2] += v[0]; v[5] += v[7];
    v[3] += call(i) * v[4]; v[6] -= v[3]; v[7] += v[1];
  }
}
