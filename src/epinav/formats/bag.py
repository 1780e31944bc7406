"""ROS 1 bags, ROS 2 bags and MCAP files: opening one, choosing a topic, and reading its messages."""

import math
from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from epinav.core.errors import InputError

_SUFFIXES = (".bag", ".mcap", ".db3")


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() if path.is_dir() else path.suffix.lower() in _SUFFIXES


@contextmanager
def open_bag(path: Path, more_types: Mapping[str, Any] | None = None) -> Iterator[AnyReader]:
    """Damage to the file, whenever it shows, becomes an `InputError`."""
    store = get_typestore(Stores.ROS2_JAZZY)  # for older ROS 2 bags, which carry no definitions
    store.register(dict(more_types or {}))
    with _as_damage():
        bag = _Reader([path], default_typestore=store)
        bag.open()
    with closing(bag):
        yield bag


class _Reader(AnyReader):
    def messages(self, *arguments: Any, **named: Any) -> Generator[Any, None, None]:
        with _as_damage():
            yield from super().messages(*arguments, **named)

    def deserialize(self, rawdata: bytes, typ: str) -> object:
        with _as_damage():
            return super().deserialize(rawdata, typ)


@contextmanager
def _as_damage() -> Iterator[None]:
    """Damage surfaces from whichever database, decompressor or assertion meets it first."""
    try:
        yield
    except Exception as error:
        raise InputError(f"not a readable ROS bag ({str(error)[:300] or type(error).__name__})") from None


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
    """The wanted topic, or else the only one of its kind. `option` is how the user would choose.

    `besides` is the truth's topic, which is taken only if it is wanted by name.
    """
    usable = [name for name in topics_of(bag, kinds) if wanted or name.lstrip("/") != besides.lstrip("/")]
    found = [name for name in usable if wanted is None or name.lstrip("/") == wanted.lstrip("/")]
    if len(found) == 1:
        return found[0]
    if not usable and (aside := topics_of(bag, kinds)):
        raise InputError(
            f"its only topic of poses, {aside[0]}, is set aside as the truth, so nothing is left to fuse: "
            "give --model to fuse images, --poses FILE, or leave out --truth"
        )
    if not usable:
        raise InputError(
            f"it has no {' or '.join(kinds)} message; its topics are {', '.join(bag.topics)[:300] or 'none'}"
        )
    fault = f"{wanted} is not a topic of that kind: " if wanted else ""
    raise InputError(f"{fault}choose with {option} from {', '.join(usable)}")


def messages(bag: AnyReader, topic: str, places: Collection[int] | None = None) -> Iterator[Any]:
    """Every message of the topic, or only those at these places among them. Others are not decoded."""
    last = math.inf if places is None else max(places)
    for place, (connection, _, data) in enumerate(bag.messages(bag.topics[topic].connections)):
        if places is None or place in places:
            yield bag.deserialize(data, connection.msgtype)
        if place >= last:
            return
