#include <stdio.h>
#define APART __attribute__((noinline))
static volatile long one = 1;
APART static long get(long x) { return x * one; }
/* Twelve values that stay live until SUM, so that whatever stands between competes for registers. */
#define CROWD long c0 = get(1), c1 = get(2), c2 = get(3), c3 = get(5), c4 = get(7), c5 = get(11), \
                   c6 = get(13), c7 = get(17), c8 = get(19), c9 = get(23), c10 = get(29), c11 = get(31)
#define SUM (((((((((((c0 * 3 + c1) * 3 + c2) * 3 + c3) * 3 + c4) * 3 + c5) * 3 + c6) * 3 + c7) * 3 + c8) * 3 + c9) * 3 + c10) * 3 + c11)
