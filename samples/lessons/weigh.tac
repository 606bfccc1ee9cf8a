# The sum of the words from p down, each times w.
weigh(p, w):
  s = 0
Loop:
  t = M[p]
  t = t * w
  s = s + t
  p = p - 8
  if p > 0 goto Loop
Exit:
  return s
