"""A module of many functions, of which one needs more registers than x86-64 has."""

_VALUES = range(12)
MANY = "\n".join(
    [
        'target triple = "x86_64-linux-gnu"',
        "declare i32 @g(i32)",
        *(f"define i32 @small{n}(i32 %a) {{\n  %b = add i32 %a, {n}\n  ret i32 %b\n}}" for n in range(20)),
        "define void @crowded(ptr %p) {",
        *(f"  %v{n} = call i32 @g(i32 {n})" for n in _VALUES),
        *(f"  store volatile i32 %v{n}, ptr %p" for n in _VALUES),
        "  ret void\n}\n",
    ]
)
OUT_OF_REGISTERS = f"""define void @greedy_asm() {{
  call void asm sideeffect "", "{",".join("r" * 20)}"({", ".join(f"i64 {n}" for n in range(20))})
  ret void
}}
"""
