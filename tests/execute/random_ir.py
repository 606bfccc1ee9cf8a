"""Generate straight-line IR that is undefined for many inputs, in the syntax of every release from LLVM 14."""

import random

_INTEGERS = ("i8", "i12", "i16", "i32", "i32", "i64", "i128")
_FLOATS = ("half", "float", "double")
_BINARY = (
    *("add", "add nsw", "add nuw", "sub nsw", "sub nuw", "mul", "mul nsw", "mul nuw", "and", "or", "xor"),
    *("shl", "shl nsw", "shl nuw", "lshr", "lshr exact", "ashr", "ashr exact", "udiv", "sdiv", "sdiv exact", "srem"),
)


def random_module(seed, triple, modern=False, functions=12):
    """With `modern`, it also has the flags that only recent releases read."""
    chance = random.Random(seed)
    declared = [f"declare {t} @llvm.{name}.{t}({t}, i1)" for t in set(_INTEGERS) for name in ("ctlz", "cttz", "abs")]
    declared += [f"declare {t} @other.{t}({t}, i32)" for t in {*_INTEGERS, *_FLOATS}]
    defined = [_function(chance, f"f{index}", modern) for index in range(functions)]
    return "\n".join((f'target triple = "{triple}"', *defined, *sorted(declared)))


def _function(chance, name, modern):
    values = [(chance.choice(_INTEGERS + _FLOATS), f"%a{index}") for index in range(chance.randint(1, 7))]
    parameters = ", ".join(" ".join(value) for value in values)
    lines = []

    def emit(text):
        lines.append(f"  %v{len(lines)} = {text}")
        return f"%v{len(lines) - 1}"

    def like(type_):
        same = [value for other, value in values if other == type_]
        if chance.random() < 0.04:
            return chance.choice(("undef", "poison"))
        if same and chance.random() < 0.5:
            return chance.choice(same)
        return chance.choice(
            ("0.0", "-0.0", "1.0", "3.0", "0.5") if type_ in _FLOATS else ("1", "2", "3", "7", "12", "-1")
        )

    for _ in range(chance.randint(2, 9)):
        type_, value = chance.choice(values[-2:])
        kind, floating = chance.randrange(10), type_ in _FLOATS
        if kind < 4 and floating:
            flags = chance.choice(("", "", "", "fast ", "nsz ", "nnan ", "contract "))
            text = f"{chance.choice(('fadd', 'fsub', 'fmul', 'fdiv'))} {flags}{type_} {value}, {like(type_)}"
        elif kind < 4:
            text = f"{chance.choice(_BINARY + ('or disjoint',) * modern)} {type_} {value}, {like(type_)}"
        elif kind < 6:
            predicates = ("fcmp olt", "fcmp une") if floating else ("icmp slt", "icmp ugt", "icmp eq", "icmp sge")
            condition = emit(f"{chance.choice(predicates)} {type_} {value}, {like(type_)}")
            text = f"select i1 {condition}, {type_} {like(type_)}, {type_} {value}"
        elif kind < 9:
            target = chance.choice([each for each in _INTEGERS + _FLOATS if each != type_])
            text, type_ = f"{_cast(chance, type_, target, modern)} {type_} {value} to {target}", target
        elif floating or chance.random() < 0.4:
            text = f"call {type_} @other.{type_}({type_} {value}, i32 5)"
        else:
            text = f"call {type_} @llvm.{chance.choice(('ctlz', 'cttz', 'abs'))}.{type_}({type_} {value}, i1 true)"
        values.append((type_, emit(text)))
        if chance.random() < 0.15:
            lines.append(f"  store {type_} {values[-1][1]}, {type_}* {emit(f'bitcast i8* %out to {type_}*')}, align 1")
    type_, value = values[-1]
    return "\n".join((f"define {type_} @{name}({parameters}, i8* %out) {{", *lines, f"  ret {type_} {value}", "}"))


def _cast(chance, source, target, modern):
    if source in _FLOATS and target in _FLOATS:
        return "fpext" if _FLOATS.index(source) < _FLOATS.index(target) else "fptrunc"
    if source in _FLOATS or target in _FLOATS:
        return chance.choice(("fptosi", "fptoui") if source in _FLOATS else ("sitofp", "uitofp"))
    if int(source[1:]) < int(target[1:]):
        return chance.choice(("sext", "zext", *("zext nneg",) * modern))
    return chance.choice(("trunc", *("trunc nsw", "trunc nuw") * modern))
