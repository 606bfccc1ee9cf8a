// Code whose live ranges have lanes (vector tuples, register pairs), early clobbers and bundles.
#if defined(__aarch64__) || defined(__arm__)
#include <arm_neon.h>

void rotate_channels(float *to, const float *from, int n, float32x4_t gain) {
  float32x4x3_t kept = vld3q_f32(from);
  for (int i = 0; i < n; i++) {
    float32x4x4_t pixel = vld4q_f32(from + 16 * i);
    if (from[i] > 0)
      kept.val[1] = vmulq_f32(pixel.val[3], gain);
    kept.val[0] = vaddq_f32(kept.val[0], pixel.val[0]);
    vst3q_f32(to + 12 * i, kept);
    kept.val[2] = pixel.val[1];
  }
}

uint8x8_t look_up(const uint8_t *table, uint8x8_t index, int twice) {
  uint8x8x4_t rows = vld4_u8(table);
  uint8x8_t found = vtbl4_u8(rows, index);
  if (twice) {
    rows.val[2] = found;
    found = vtbl4_u8(rows, rows.val[0]);
  }
  return vadd_u8(found, rows.val[1]);
}
#elif defined(__riscv)
#include <riscv_vector.h>

void widen_pairs(int *to, const short *from, unsigned long n) {
  for (unsigned long step; n; n -= step, from += 2 * step, to += 2 * step) {
    step = __riscv_vsetvl_e16m1(n);
    vint16m1x2_t pair = __riscv_vlseg2e16_v_i16m1x2(from, step);
    vint16m1_t left = __riscv_vget_v_i16m1x2_i16m1(pair, 0), right = __riscv_vget_v_i16m1x2_i16m1(pair, 1);
    vint32m2_t sum = __riscv_vwadd_vv_i32m2(left, right, step);
    if (n & 1)
      sum = __riscv_vwmacc_vv_i32m2(sum, left, left, step);
    vint32m2x2_t out = __riscv_vcreate_v_i32m2x2(sum, __riscv_vwmul_vv_i32m2(right, right, step));
    __riscv_vsseg2e32_v_i32m2x2(to, out, step);
  }
}
#endif

long long exchange(long long *cell, long long value, char *bytes, int n) {
  long long seen = *cell;
  while (!__atomic_compare_exchange_n(cell, &seen, seen * value, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
    *bytes++ = n > seen ? seen >> 8 : value;
  return seen;
}

int scratch(int a, int b, int c) {
  int first, second;
  for (int i = 0; i < c; i++) {
    asm volatile("" : "=&r"(first), "=r"(second), "+&r"(a) : "r"(b), "r"(i));
    b = first < i ? b + second : b - 3;
  }
  return a + b;
}
