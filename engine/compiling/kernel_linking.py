"""Compiles an inner kernel only as a part of the kernels that call it.

numba optimises every kernel and makes machine code of it, and then does both again inside each
caller. Here an inner kernel is only translated to LLVM's code, which its callers link.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkedLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Keep the code for callers to link, and mark it so that no machine code is made of it."""
        self._finalized = True
        self._get_module_for_linking()  # type: ignore[no-untyped-call]
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class LinkingCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _LinkedLibrary(codegen, function.__qualname__)  # type: ignore[no-untyped-call]
        return super().compile_extra(function)  # type: ignore[no-untyped-call]
