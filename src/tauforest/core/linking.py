"""Machine code is made once for each entry point, and never for its callees.

Left to itself, numba optimises every function and turns it into machine code, and then does both
again inside each of its callers, all the way up. That doubles the time to compile. Here a callee
stays in LLVM's language until an entry point takes it in.

None of this changes a result. It uses classes outside numba's public interface; see `jit.py`.
"""

from collections.abc import Callable
from typing import Any

from llvmlite.binding import Linkage
from numba.core import codegen, compiler, registry, types
from numba.core.targetconfig import ConfigStack


class _CalleeLibrary(codegen.JITCodeLibrary):
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _EntryLibrary(codegen.JITCodeLibrary):
    """An entry point with all its callees."""

    def _optimize_final_module(self) -> None:
        # Nothing outside calls the callees, so LLVM may drop them and their unused arguments.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class _CalleeCompiler(compiler.Compiler):
    def compile_extra(self, func: Any) -> Any:
        state = self.state
        state.library = _CalleeLibrary(state.targetctx.codegen(), func.__qualname__)
        state.flags.no_compile = True
        # numba files a function's code under its `entry_point`, for which any object will do.
        result = super().compile_extra(func)._replace(entry_point=object())
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


class EntryCompiler(compiler.Compiler):
    """The `pipeline_class` of an entry point."""

    def compile_extra(self, func: Any) -> Any:
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


class Callee(registry.CPUDispatcher):
    """A function that only compiled code can call."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        options |= {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        super().__init__(function, {}, options, _CalleeCompiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Or else f(0), f(-1) and f(i) would each be compiled apart.
        plain = tuple(types.unliteral(kind) for kind in args)
        template = super().get_call_template(plain, kws)
        # An array would be freed twice, or never, if only one of the two counted its references.
        compiled: Any = self.overloads[plain]
        returned = self.targetctx.data_model_manager[compiled.signature.return_type]
        if (
            returned.contains_nrt_meminfo()
            and ConfigStack().top().nrt != self.targetoptions["_nrt"]
        ):
            raise TypeError(
                f"{self.py_func.__name__} returns an array, so it and its caller must both be "
                "able to allocate, or both not"
            )
        return template

    def add_overload(self, cres: Any) -> None:
        self.overloads[tuple(cres.signature.args)] = cres

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"only compiled code can call {self.py_func.__name__}")
