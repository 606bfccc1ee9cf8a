// Values that are computed before and after an `asm goto`, and again at its targets.
int printf(const char *, ...);

#ifdef __aarch64__
#define JUMP_IF_ODD(value, label) asm goto("tbnz %w0, 0, %l1" : : "r"(value) : : label)
#define HALVE_OR_JUMP(out, value, label) asm goto("lsr %w0, %w1, 1; tbnz %w1, 0, %l2" : "=&r"(out) : "r"(value) : : label)
#else
#define JUMP_IF_ODD(value, label) asm goto("testl $1, %0; jnz %l1" : : "r"(value) : "cc" : label)
#define HALVE_OR_JUMP(out, value, label) asm goto("movl %1, %0; shrl %0; jc %l2" : "=&r"(out) : "r"(value) : "cc" : label)
#endif

__attribute__((noinline)) int repeated(int a, int b) {
  int x = a * b;
  JUMP_IF_ODD(a, odd);
  return x + (a ^ b) * 11;
odd:
  return x - (a ^ b) * 11;
}

__attribute__((noinline)) int joined(int a, int b) {
  int x = 7;
  JUMP_IF_ODD(a, out);
  x = a * b + 7;
  JUMP_IF_ODD(b, out);
  x = 9;
out:
  return x + a * b;
}

__attribute__((noinline)) int looping(int a, int b) {
  int total = 0, half;
  while (a) {
    HALVE_OR_JUMP(half, a, odd);
    total += half * b;
    a = half;
    continue;
  odd:
    total = total * 3 + half * b;
    a = half;
  }
  return total;
}

int main(void) {
  for (int a = 1; a < 9; a++)
    for (int b = 1; b < 5; b++)
      printf("%d %d %d\n", repeated(a, b), joined(a, b), looping(a * 5, b));
}
