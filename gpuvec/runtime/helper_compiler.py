"""Compiling the helpers of kernels only as far as LLVM's intermediate code.

Numba would optimise each helper and make machine code of it, which nothing calls, and do both again for each function
that includes it. A kernel is optimised as a whole anyway. If a later Numba no longer calls these methods, compiling
merely takes longer.
"""

import types
from typing import Any

from numba.core import codegen, compiler


class _IntermediateCode(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        """Numba tells it where the function's Python objects are. A helper uses none."""
        return types.SimpleNamespace(set_env=lambda name, environment: None)


class HelperCompiler(compiler.Compiler):
    """A `pipeline_class` for `register_jitable`."""

    def __init__(self, typing_context: Any, target_context: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing_context, target_context, _IntermediateCode(target_context.codegen(), "helper"), *rest)
