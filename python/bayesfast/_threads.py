"""Lets threadpoolctl see and limit the core's threads."""

import threadpoolctl

from . import _core


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    user_api = internal_api = "bayesfast"
    filename_prefixes = ("_core.",)
    check_symbols = ("bayesfast_thread_limit",)

    def get_num_threads(self) -> int:
        return int(self.dynlib.bayesfast_thread_limit())

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.bayesfast_set_thread_limit(num_threads)

    def get_version(self) -> str:
        return _core.__version__

    def set_additional_attributes(self) -> None:
        self.architecture = _core.instruction_set()


def register() -> None:
    threadpoolctl.register(_Controller)
