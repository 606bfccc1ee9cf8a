# Counts the bits of n that are 1.
ones(n):
  c = 0
Loop:
  odd = n & 1
  if odd == 0 goto Next
One:
  c = c + 1
Next:
  n = n >> 1
  if n > 0 goto Loop
Exit:
  return c
