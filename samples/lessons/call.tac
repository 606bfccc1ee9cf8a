twice(a, b):
  c = f(a)
  d = c + a
  e = d * b
  return e
