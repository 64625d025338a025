"""Every scalar of TensorBoard event files. TensorBoard's own accumulator samples long curves."""

import struct
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import google_crc32c
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

from levergate.errors import LevergateError
from levergate.logs import columns, limits
from levergate.logs.source import Logs
from levergate.logs.table import ABSENT, NotALog, Table
from levergate.logs.text import check_rows, check_size

# The fields that carry scalars, numbered as in TensorFlow's event.proto, summary.proto and
# tensor.proto. Declaring them spares the base install TensorBoard and gRPC.
_SCHEMA = """
name: "scalars.proto"
message_type { name: "Event"
  field { name: "step" number: 2 type: TYPE_INT64 }
  field { name: "summary" number: 5 type_name: "Summary" } }
message_type { name: "Summary"
  field { name: "value" number: 1 type_name: "Value" label: LABEL_REPEATED } }
message_type { name: "Value"
  field { name: "tag" number: 1 type: TYPE_BYTES }
  field { name: "simple_value" number: 2 type: TYPE_FLOAT }
  field { name: "tensor" number: 8 type_name: "Tensor" } }
message_type { name: "Tensor"
  field { name: "dtype" number: 1 type: TYPE_INT32 }
  field { name: "tensor_content" number: 4 type: TYPE_BYTES }
  field { name: "float_val" number: 5 type: TYPE_FLOAT label: LABEL_REPEATED }
  field { name: "double_val" number: 6 type: TYPE_DOUBLE label: LABEL_REPEATED }
  field { name: "int_val" number: 7 type: TYPE_INT32 label: LABEL_REPEATED }
  field { name: "int64_val" number: 10 type: TYPE_INT64 label: LABEL_REPEATED } }
"""
_DTYPES = {1: "<f", 2: "<d", 3: "<i", 9: "<q"}  # DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64
_HEAD = struct.Struct("<QI")


@cache
def _event_type() -> Any:
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Event"))


def read_events(paths: Sequence[Path], logs: Logs) -> Table:
    """The event files of one run, oldest first, as a table with a column for each scalar tag."""
    event = _event_type()()
    kept: dict[bytes, bool] = {}
    rows: list[tuple[bytes, int, float, Path, int]] = []
    for path in paths:
        for index, record in _records(path):
            try:
                event.ParseFromString(record)
            except DecodeError:
                raise LevergateError(f"{path}, record {index}: not a TensorBoard event.") from None
            for value in event.summary.value:
                tag = value.tag
                if kept.get(tag) is False or (scalar := _scalar(value)) is None:
                    continue
                if tag not in kept:
                    name = _name(tag)
                    kept[tag] = columns.may_be_score(name, logs)
                if kept[tag]:
                    rows.append((tag, event.step, scalar, path, index))
                    check_rows(path, len(rows))
    if not kept:
        raise NotALog(f"{paths[0]}: no data: it holds no scalars.")
    # A tag such as `global_step` or `seed` is a series of its own, not a column of the others.
    tags = {_name(tag): tag for tag in kept if kept[tag] or not columns.wanted(_name(tag), logs)}
    places = [row[3:] for row in rows]

    def column(name: str) -> list[Any]:
        if name not in tags:
            return [row[1] for row in rows]
        tag = tags[name]
        return [row[2] if row[0] == tag else ABSENT for row in rows]

    return Table(
        paths[0], ["step", *tags], column, lambda row: "{}, record {}".format(*places[row])
    )


def _name(tag: bytes) -> str:
    return tag.decode(errors="replace")


def _scalar(value: Any) -> float | None:
    if value.HasField("simple_value"):
        return float(value.simple_value)
    tensor = value.tensor
    layout = _DTYPES.get(tensor.dtype)
    if layout is None:
        return None
    if len(tensor.tensor_content) == struct.calcsize(layout):
        return float(struct.unpack(layout, tensor.tensor_content)[0])
    items = tensor.float_val or tensor.double_val or tensor.int_val or tensor.int64_val
    return float(items[0]) if len(items) == 1 else None


def _checksum(data: bytes) -> int:
    """TFRecord's masked CRC-32C."""
    crc: int = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def _records(path: Path) -> Iterator[tuple[int, bytes]]:
    """A record is its length, the length's checksum, the data and the data's checksum."""
    check_size(path, path.stat().st_size, limits.EVENT_FILE_BYTES)

    def broken(how: str) -> LevergateError:
        return LevergateError(
            f"{path}, record {index}: the event file is {how}. Copy it again after the run."
        )

    with path.open("rb") as file:
        index = 0
        while head := file.read(_HEAD.size):
            index += 1
            if len(head) < _HEAD.size:
                raise broken("truncated")
            length, checksum = _HEAD.unpack(head)
            if checksum != _checksum(head[:8]):
                raise broken("damaged")
            check_size(path, length, limits.EVENT_BYTES)
            data, tail = file.read(length), file.read(4)
            if len(tail) < 4:
                raise broken("truncated")
            if int.from_bytes(tail, "little") != _checksum(data):
                raise broken("damaged")
            yield index, data
