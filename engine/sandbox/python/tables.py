"""Turns the values of numpy and pandas into plain ones with nothing lost, and imports neither."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal


class Pairs(Mapping[object, object]):
    """Unlike a dict, it keeps a label that comes twice, so that the writer can refuse it."""

    def __init__(self, pairs: Iterable[tuple[object, object]]) -> None:
        self._pairs = list(pairs)

    def items(self) -> list[tuple[object, object]]:  # type: ignore[override]
        return self._pairs

    def __getitem__(self, key: object) -> object:
        return dict(self._pairs)[key]

    def __iter__(self) -> Iterator[object]:
        return (key for key, _ in self._pairs)

    def __len__(self) -> int:
        return len(self._pairs)


def from_numpy(value: object) -> object:
    numpy = sys.modules["numpy"]
    if isinstance(value, numpy.ndarray):
        if value is getattr(sys.modules.get("numpy.ma"), "masked", None):
            return None
        rows = value.A if isinstance(value, numpy.matrix) else value
        return list(rows) if rows.ndim else plain(rows[()])
    if isinstance(value, (numpy.datetime64, numpy.timedelta64)):
        return None if numpy.isnat(value) else str(value)
    if isinstance(value, numpy.floating) and not isinstance(value, float):
        # A float32 of 0.1 is 0.1, as it prints.
        return Decimal(str(value))
    return value.item() if isinstance(value, numpy.generic) else value


def from_pandas(value: object) -> object:
    pandas = sys.modules["pandas"]
    if value is pandas.NA or value is pandas.NaT:
        return None
    if isinstance(value, (pandas.Index, pandas.api.extensions.ExtensionArray)):
        return list(value)
    if isinstance(value, pandas.Series):
        counted = isinstance(value.index, pandas.RangeIndex) and value.index.name is None
        return list(value.array) if counted else Pairs(zip(value.index, value.array))
    if isinstance(value, pandas.DataFrame):
        counted = value.index.names == [None] and value.index.dtype.kind == "i"
        table = value if counted else value.reset_index(allow_duplicates=True)
        columns = [column.array for _, column in table.items()]
        return [Pairs(zip(table.columns, row)) for row in zip(*columns)]
    return value


def plain(value: object) -> object:
    """One level only: the writer asks again for each member."""
    if "pandas" in sys.modules:
        value = from_pandas(value)
    return from_numpy(value) if "numpy" in sys.modules else value
