def allocate(graph, k):
  regs, spills = {}, []
  for v in graph:
    free = set(range(k))
    for w in graph[v]:
      free -= {regs.get(w)}
    if free:
      regs[v] = min(free)
    else:
      spills.append(v)
  return regs, spills
