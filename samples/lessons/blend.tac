blend(a):
  b = a + 1
  c = a + b
  d = b * c
  e = d - a
  f = e * d
  return f
