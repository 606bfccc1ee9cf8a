# The arguments arrive in r1 and r2, and the result leaves in r1.
price(r1, r2):
  a = r1
  b = r2
  c = a * b
  d = c + a
  e = d - b
  r1 = e
  return r1
