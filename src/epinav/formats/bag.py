"""ROS 1 bags, ROS 2 bags and MCAP files: opening one, choosing a topic, and reading its messages."""

import sqlite3
import struct
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.rosbag1 import ReaderError as Ros1Error
from rosbags.rosbag2 import ReaderError as Ros2Error
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from epinav.core.errors import InputError

_SUFFIXES = (".bag", ".mcap", ".db3")
_UNREADABLE = (AnyReaderError, Ros1Error, Ros2Error, SerdeError, sqlite3.Error, struct.error, UnicodeError)


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() if path.is_dir() else path.suffix.lower() in _SUFFIXES


@contextmanager
def open_bag(path: Path, more_types: Mapping[str, Any] | None = None) -> Iterator[AnyReader]:
    """A fault in the file, whenever it shows, becomes an `InputError`."""
    store = get_typestore(Stores.ROS2_JAZZY)  # for older ROS 2 bags, which carry no definitions
    store.register(dict(more_types or {}))
    try:
        with AnyReader([path], default_typestore=store) as bag:
            yield bag
    except (*_UNREADABLE, FileNotFoundError) as error:
        raise InputError(f"not a readable ROS bag ({error})") from None


@contextmanager
def naming(source: Path | str) -> Iterator[None]:
    """Put the source in front of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def topics_of(bag: AnyReader, kinds: Collection[str]) -> list[str]:
    """Those with messages of one of these types, each named without its package."""
    return [name for name, info in bag.topics.items() if info.msgcount and kind_of(bag, name) in kinds]


def kind_of(bag: AnyReader, topic: str) -> str:
    return (bag.topics[topic].msgtype or "").rpartition("/")[2]


def choose_topic(bag: AnyReader, kinds: Collection[str], wanted: str | None, option: str, besides: str = "") -> str:
    """The wanted topic, or else the only one of its kind. `option` is how the user would choose."""
    usable = [name for name in topics_of(bag, kinds) if wanted or name.lstrip("/") != besides.lstrip("/")]
    found = [name for name in usable if wanted is None or name.lstrip("/") == wanted.lstrip("/")]
    if len(found) == 1:
        return found[0]
    if not usable:
        raise InputError(
            f"it has no {' or '.join(kinds)} message; its topics are {', '.join(bag.topics)[:300] or 'none'}"
        )
    fault = f"{wanted} is not a topic of that kind: " if wanted else ""
    raise InputError(f"{fault}choose with {option} from {', '.join(usable)}")


def messages(bag: AnyReader, topic: str) -> Iterator[Any]:
    for connection, _, data in bag.messages(bag.topics[topic].connections):
        yield bag.deserialize(data, connection.msgtype)
