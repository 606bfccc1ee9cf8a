# The last power of two below n. The loop keeps the old p, which is what it returns.
power_below(n):
  p = 1
Loop:
  last = p
  p = p + p
  if p < n goto Loop
Exit:
  return last
