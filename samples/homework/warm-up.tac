area(w):
  h = w + 2
  a = w * h
  b = a - h
  return b
