# Adds up the decimal digits of n.
digits(n):
  sum = 0
Loop:
  d = n % 10
  sum = sum + d
  n = n / 10
  if n > 0 goto Loop
Exit:
  return sum
