"""How much of LLVM each compiled function goes through.

A step is a function that only kernels call, and a kernel links a copy of its LLVM code into its own. numba
would optimise each step in full, with all that it calls, and turn it into machine code that is never run.
Here a step is only tidied, and the whole is optimised once, in the kernel.
"""

from collections.abc import Callable

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult

from salexp._util.pauses import PAUSES
from salexp._util.progress import say_compiling

# Ours and LLVM's. Loops over the cells of a small table are unrolled in full. The others are short, and
# copies of them would only take time to compile.
_UNROLLING = {"unroll-threshold-aggressive": (800, 300), "unroll-max-count": (1, 2**32 - 1)}


class _StepLibrary(JITCodeLibrary):
    _final_module: binding.ModuleRef

    def _optimize_functions(self, module: binding.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout
        tidy = binding.create_new_module_pass_manager()
        tidy.add_sroa_pass()
        tidy.add_instruction_combine_pass()
        tidy.add_simplify_cfg_pass()
        tidy.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        """Left to the kernel."""

    def _finalize_final_module(self) -> None:
        """Load only the variables in which numba keeps each function's environment, for it sets them next."""
        code = self._final_module
        variables = [str(each) for each in code.global_variables if each.linkage == binding.Linkage.common]
        self._final_module = binding.parse_assembly("\n".join(variables))
        super()._finalize_final_module()
        self._final_module = code


class _KernelLibrary(JITCodeLibrary):
    _optimize_functions = _StepLibrary._optimize_functions

    def _optimize_final_module(self) -> None:
        """One pass, where numba makes two for its reference counts. LLVM's options are process-wide."""
        try:
            for name, (ours, _) in _UNROLLING.items():
                binding.set_option("", f"-{name}={ours}")
            passes, builder = self._codegen._module_pass_manager()
            passes.run(self._final_module, builder)
        finally:
            for name, (_, usual) in _UNROLLING.items():
                binding.set_option("", f"-{name}={usual}")


class StepCompiler(Compiler):
    """numba's pipeline, with a library that is only ever linked into others."""

    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class KernelCompiler(Compiler):
    """numba's pipeline, for a kernel that was not in the cache."""

    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        say_compiling()
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with PAUSES.counting():
            return super().compile_extra(function)
