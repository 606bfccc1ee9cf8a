scale(a, b):
  c = a * b
  d = c
  e = d + a
  return e
