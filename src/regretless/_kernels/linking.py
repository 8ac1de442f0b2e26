"""How kernels are compiled and call each other, which decides how long a first run waits.

Numba would give each callee a way in from Python, optimise it and make machine code of it, and then
do the last two again in each caller. Here a callee stays raw LLVM code, and all that work is done
once, for the kernel that Python calls.
"""

from collections.abc import Callable
from typing import Any

from llvmlite.binding import ModuleRef
from numba.core import compiler, typing
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher
from numba.core.typed_passes import NopythonRewrites
from numba.core.types.misc import unliteral
from numba.core.untyped_passes import InlineClosureLikes

from regretless._garbage import uncollected
from regretless._kernels.cache import cache_for, digest

# Everything is inlined, so that no two callers share a symbol. Each optimises its copy differently,
# and results would depend on which was loaded first.
_ALWAYS = {"nopython": True, "no_cfunc_wrapper": True, "forceinline": True}

# Kernels are plain loops: they have no closures or comprehensions, and no array sums to fuse.
_IDLE_PASSES = InlineClosureLikes, NopythonRewrites


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """To Python this is Numba's usual dispatcher. Compiled callers use the last two methods."""

    def __init__(self, function: Callable[..., Any], **options: object) -> None:
        super().__init__(function, {}, options | _ALWAYS, _Compiler)
        digest(function.__code__.co_filename)  # it is remembered, as an upgrade may come later
        self._as_callee: dict[Any, Any] = {}

    def __reduce__(self) -> str:
        """By name, like a function."""
        return str(self.__qualname__)

    def compile(self, signature: Any) -> Any:
        if not self.overloads:  # not at import, as most kernels are never called from Python
            self._cache = cache_for(self.py_func)
        with uncollected():
            return super().compile(signature)

    def get_call_template(self, args: Any, named: Any) -> tuple[Any, Any, Any, Any]:
        # Numba would compile a copy for each constant passed, though inlining folds those anyway.
        parameters, args = self._compiler.fold_argument_types([*map(unliteral, args)], named)
        name = self.__qualname__
        if args not in self._as_callee:
            flags = self.targetdescr.options.parse_as_flags(compiler.Flags(), self.targetoptions)
            code = _RawCode(self.targetctx.codegen(), name)
            pipeline = _Compiler(self.typingctx, self.targetctx, code, args, None, flags, {})
            callee = pipeline.compile_extra(self.py_func)
            self.targetctx.insert_user_function(self.get_overload(args), callee.fndesc, [code])
            self._as_callee[args] = callee.signature
        template = typing.make_concrete_template(name, name, [self._as_callee[args]])
        return template, parameters, args, {}

    def get_overload(self, args: Any) -> Any:
        """The key under which the callee is filed."""
        return self, tuple(args)


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        # By now Numba has copied the flags that its own functions inherit. Were they to differ
        # between callers and callees, it would compile ``np.empty`` and the like for each.
        flags, callee = self.state.flags, isinstance(self.state.library, _RawCode)
        flags.forceinline = flags.no_cpython_wrapper = flags.no_compile = callee
        [passes] = super().define_pipelines()
        passes.passes = [each for each in passes.passes if each[0] not in _IDLE_PASSES]
        passes.finalize()
        return [passes]


class _Definitions(ModuleRef):  # type: ignore[misc]
    """Numba sets up an optimiser for each function of a module, though most are only declared."""

    @property
    def functions(self) -> list[Any]:
        return [each for each in super().functions if not each.is_declaration]


class _RawCode(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: ModuleRef) -> None:
        module.__class__ = _Definitions
        super()._optimize_functions(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
