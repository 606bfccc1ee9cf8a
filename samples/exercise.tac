# The mean of the squares up to n.
# r1, r2, ... are machine registers.
mean(n):
  i = n
  sum = 0
loop:
  sq = i * i
  sum = sum + sq
  i = i - 1
  if i > 0 goto loop
  m = sum / n
  return m
