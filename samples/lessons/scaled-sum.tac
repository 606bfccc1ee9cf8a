# The sum of the squares up to i, times k.
scaled_sum(k, i):
  s = 0
Loop:
  t = i * i
  s = s + t
  i = i - 1
  if i > 0 goto Loop
Exit:
  r = s * k
  s = r + s
  return s
