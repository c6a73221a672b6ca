"""Where joblib runs the trials. Each class's fields are its `backend.*` keys."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import ClassVar

from salexp._util.defaults import configured
from salexp._util.parameters import Text
from salexp.errors import InputError
from salexp.execution.pools import Pool, process_pool, thread_pool
from salexp.planning.groups import Group


class Backend(ABC):
    name: ClassVar[str]
    # Whether compiled decoders, which release the GIL, can share this process.
    has_threads: ClassVar[bool] = False

    @abstractmethod
    def pool(self, workers: int, in_processes: bool) -> AbstractContextManager[Pool]: ...


@dataclass(frozen=True, kw_only=True)
class Local(Backend):
    """This machine."""

    name = "local"
    has_threads = True

    def pool(self, workers: int, in_processes: bool) -> AbstractContextManager[Pool]:
        return process_pool(workers) if in_processes else thread_pool(workers)


@configured("backend/dask")
@dataclass(frozen=True, kw_only=True)
class Dask(Backend):
    """The dask scheduler at `address`, or a cluster of `jobs` processes on this machine's loopback."""

    name = "dask"
    address: Text | None

    def pool(self, workers: int, in_processes: bool) -> AbstractContextManager[Pool]:
        try:
            from salexp.execution.cluster import cluster_pool
        except ImportError as error:
            raise InputError(
                f"backend=dask needs the dask extra ({error}); run pip install '.[dask]'"
            ) from error
        return cluster_pool(workers, self.address)


BACKEND = Group(name="backend", members={backend.name: backend for backend in (Local, Dask)})
