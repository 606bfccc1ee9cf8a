distance(a, b):
  if a < b goto Below
Above:
  d = a - b
  goto Join
Below:
  d = b - a
Join:
  return d
