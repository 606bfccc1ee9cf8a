// All of the C library that the tests' programs need, for RV32: Debian has no library for it.
#include <stdarg.h>
#include <stddef.h>
typedef unsigned long long u64;
int main(int, char **);

static void call_linux(long number, long a, const void *b, long c) {
  register long a0 __asm__("a0") = a, a1 __asm__("a1") = (long)b, a2 __asm__("a2") = c;
#ifdef __riscv_32e
  register long which __asm__("t0") = number;
#else
  register long which __asm__("a7") = number;
#endif
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(which) : "memory");
}
void _start(void) { call_linux(93, main(1, 0), 0, 0); }

// Every conversion prints one word, in hexadecimal.
int printf(const char *format, ...) {
  va_list words;
  va_start(words, format);
  for (; *format; format++) {
    if (*format != '%') {
      call_linux(64, 1, format, 1);
      continue;
    }
    while (*++format == 'l') {}
    unsigned word = va_arg(words, unsigned);
    for (int shift = 28; shift >= 0; shift -= 4) call_linux(64, 1, &"0123456789ABCDEF"[word >> shift & 15], 1);
  }
  va_end(words);
  return 0;
}

int strcmp(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return *a - *b;
}
void *memset(char *to, int byte, size_t size) {
  while (size--) to[size] = byte;
  return to;
}
void *memcpy(char *to, const char *from, size_t size) {
  for (size_t i = 0; i < size; i++) to[i] = from[i];
  return to;
}
void *memmove(char *to, const char *from, size_t size) {
  if (to < from) return memcpy(to, from, size);
  while (size--) to[size] = from[size];
  return to;
}

u64 __udivdi3(u64 a, u64 b) {
  u64 rest = 0;
  for (int i = 0; i < 64; i++) {
    int carry = rest >> 63;
    rest = rest << 1 | a >> 63, a <<= 1;
    if (carry || rest >= b) rest -= b, a |= 1;
  }
  return a;
}
u64 __umoddi3(u64 a, u64 b) { return a - __udivdi3(a, b) * b; }
u64 __divdi3(u64 a, u64 b) {
  u64 quotient = __udivdi3(a >> 63 ? -a : a, b >> 63 ? -b : b);
  return (a ^ b) >> 63 ? -quotient : quotient;
}
u64 __moddi3(u64 a, u64 b) { return a - __divdi3(a, b) * b; }
