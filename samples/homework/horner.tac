horner(n, scale):
  sum = 0
loop:
  t = M[n]
  sum = sum * 10
  sum = sum + t
  n = n - 8
  if n > 0 goto loop
  y = sum * scale
  return y
