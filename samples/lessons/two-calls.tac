both(a):
  b = f(a)
  c = a + b
  d = f(c)
  e = c * d
  return e
