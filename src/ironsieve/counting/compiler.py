"""A cheaper way through numba's compiler, which shortens a first run.

numba optimises every helper three times and turns it into machine code, and then does all that again in each
kernel that calls it. Here a kernel is optimised once, with its helpers inside it.
"""

import gc
from collections.abc import Callable

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult


def _optimise(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> None:
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = True
    # Unrolling takes a third of LLVM's time. The few loops that gain by it are unrolled in the source.
    tuning.loop_unrolling = tuning.loop_interleaving = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, tuning)
    # Reference counting must go first, since a loop that does any cannot run on vectors.
    pruning = llvm.create_new_module_pass_manager()
    pruning.add_sroa_pass()
    pruning.add_simplify_cfg_pass()
    pruning.add_instruction_combine_pass()
    pruning.add_refprune_pass()
    pruning.run(module, builder)
    builder = llvm.create_pass_builder(machine, tuning)
    passes = builder.getModulePassManager()
    passes.add_refprune_pass()
    passes.run(module, builder)


class _Library(JITCodeLibrary):
    """The LLVM code of one function."""

    _is_only_linked = False

    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        names = (function.name for function in self._final_module.functions)
        self._is_only_linked = not any(name.startswith(("_ZN7cpython", "cfunc.")) for name in names)
        if not self._is_only_linked:
            _optimise(self._final_module, self._codegen._tm)

    def _finalize_final_module(self) -> None:
        if not self._is_only_linked:
            super()._finalize_final_module()
            return
        # numba will look for the variable that holds the function's environment, so that alone is loaded.
        variables = (str(each) for each in self._final_module.global_variables if "NumbaEnv" in each.name)
        self._codegen._add_module(llvm.parse_assembly("\n".join(variables)))
        self._finalized = True


class QuickCompiler(Compiler):
    """Runs under numba's global lock, so nobody else's code is compiled in this way."""

    def compile_extra(self, function: Callable) -> CompileResult:
        codegen = self.state.targetctx.codegen()
        library, collects = codegen._library_class, gc.isenabled()
        codegen._library_class = _Library
        gc.disable()  # Searching the compiler's many objects for garbage takes a tenth of the time.
        try:
            return super().compile_extra(function)
        finally:
            codegen._library_class = library
            if collects:
                gc.enable()
