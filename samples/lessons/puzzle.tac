puzzle(a, b):
  c = a
  d = a * b
  e = b - d
  f = b + d
  g = c - f
  return e, g
