"""Find out whether a run was defined, by running instrumented IR.

Undefined behaviour calls back into Python, which ends the run. A value that is merely undefined (poison, undef, the
payload of a NaN, the result of a fast-math operation) is replaced by noise that Python can change. If other noise
changes the outcome, the outcome depends on such a value. Poison that is only passed along changes nothing.

    %r = add nsw i32 %a, %b    =>    %sum = add i32 %a, %b
                                     %r = select i1 <it overflowed>, i32 <noise>, i32 %sum
"""
