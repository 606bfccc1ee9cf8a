#include "common.h"
#ifdef __x86_64__
#define ADD(to, from) "add " from ", " to "\n"
#define MOVE(to, from) "mov " from ", " to "\n"
#define LOAD MOVE
#define COMPARE(a, b) "cmp " b ", " a "\n"
#define LESS "=@ccl"
#define FIXED "rax"
#define DESTROY "xor %%ebx, %%ebx; xor %%ecx, %%ecx; xor %%r12d, %%r12d; xorps %%xmm0, %%xmm0" ::: "rbx", "rcx", "r12", "xmm0"
#define DOUBLE(x) __asm__("addsd %0, %0" : "+x"(x))
#else
#define ADD(to, from) "add " to ", " to ", " from "\n"
#define MOVE(to, from) "mov " to ", " from "\n"
#define LOAD(to, from) "ldr " to ", " from "\n"
#define COMPARE(a, b) "cmp " a ", " b "\n"
#define LESS "=@cclt"
#define FIXED "x1"
#define DESTROY "mov x19, 0; mov x2, 0; mov x8, 0; movi d8, 0" ::: "x19", "x2", "x8", "d8"
#define DOUBLE(x) __asm__("fadd %d0, %d0, %d0" : "+w"(x))
#endif
APART long operands(long a, long b, double d) {
  CROWD;
  long tied, early, loaded, cell = a * 7;
  int less;
  __asm__(ADD("%0", "%2") : "=r"(tied) : "0"(a), "r"(b));
  __asm__(MOVE("%0", "%1") ADD("%0", "%2") : "=&r"(early) : "r"(c3), "r"(c4));
  __asm__(ADD("%0", "%1") ADD("%0", "%1") : "+&r"(b) : "r"(b));
  __asm__(LOAD("%0", "%1") : "=r"(loaded) : "m"(cell));
  __asm__(COMPARE("%1", "%2") : LESS(less) : "r"(tied), "r"(c9));
  __asm__ volatile(DESTROY);
  DOUBLE(d);
  register long fixed __asm__(FIXED) = c5;
  __asm__ volatile(ADD("%0", "%1") ADD("%0", "%1") : "+&r"(fixed) : "r"(c5));
  long result = fixed;
#ifdef __x86_64__
  unsigned long high, low;
  __asm__("mulq %3" : "=a"(low), "=d"(high) : "0"(-a), "r"(c11) : "cc");
  char copy[4] = "", *to = copy; const char *from = "abc"; long count = 3;
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) :: "memory");
  long double root = d;
  __asm__("fsqrt" : "+t"(root));
  unsigned char byte = a;
  __asm__("addb %1, %0" : "+a"(byte) : "q"((unsigned char)c2));
  printf("%lu %lu %s %ld %La %d\n", high, low, copy, to - copy + count, root, byte);
#endif
  printf("%ld %ld %ld %ld %d %a %ld\n", tied, early, b, loaded, less, d, result);
  return SUM + a;
}
int main(void) { printf("%ld\n", operands(get(4), get(5), 1.5 * one) + operands(get(40), get(5), 8 * one)); }
