def allocate(graph, k):
  regs = {}
  for v in graph:
    regs[v] = len(regs) % k
  return regs, []
