"""Steps have no machine code of their own, and must work all the same inside a kernel."""

import pytest

from salexp.kernels.compiling import kernel, step


@step
def halved(value):
    if value % 2:
        raise ValueError("odd")
    print(value)  # this needs the step's environment
    return value // 2


def test_a_step_can_print_and_raise_in_each_kernel_that_calls_it(capsys):
    half = halved  # closures are never cached, so these are compiled now
    once, twice = kernel(lambda value: half(value)), kernel(lambda value: half(half(value)))
    assert (once(6), twice(20)) == (3, 5)
    assert capsys.readouterr().out.split() == ["6", "20", "10"]
    with pytest.raises(ValueError, match="odd"):
        twice(6)
