"""Compiling a step, which is a function that only kernels call.

A kernel links a copy of each step's LLVM code into its own. numba would also turn each step, with all that it
calls, into machine code that is never run, which takes a fifth of the time of compiling.
"""

from collections.abc import Callable

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult


class StepCompiler(Compiler):
    """numba's pipeline, with a library that is only ever linked into others."""

    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _StepLibrary(JITCodeLibrary):
    _final_module: binding.ModuleRef

    def _optimize_final_module(self) -> None:
        """Put off until it is linked: numba compiles an overload that it splices, and never links it."""

    def _get_module_for_linking(self) -> binding.ModuleRef:
        self._ensure_finalized()
        if self._shared_module is None:
            super()._optimize_final_module()
        return super()._get_module_for_linking()

    def _finalize_final_module(self) -> None:
        """Load only the variables in which numba keeps each function's environment, for it sets them next."""
        code = self._final_module
        variables = [str(each) for each in code.global_variables if each.linkage == binding.Linkage.common]
        self._final_module = binding.parse_assembly("\n".join(variables))
        super()._finalize_final_module()
        self._final_module = code
