"""What all the objects of one stand-in share."""

import itertools
import threading
from typing import TYPE_CHECKING

from .app_settings import AppSettings
from .clock import Clock
from .quirks import Quirks
from .webhooks import Webhooks

if TYPE_CHECKING:
    from .repository import Repository


class World:
    def __init__(self) -> None:
        # Held for every API call and every change, so each is atomic and its events leave in order.
        self.lock = threading.RLock()
        self.clock = Clock()
        self.app = AppSettings()
        self.repositories: list[Repository] = []
        self.quirks = Quirks()
        self.hooks = Webhooks(self.clock, self.quirks)
        self.teams: dict[str, dict[str, str]] = {}  # By org/slug: each member's state, `active` or `pending`.
        # Above 2^32, as GitHub's ids of jobs and comments are.
        self._ids = itertools.count(50_000_000_001)

    def new_id(self) -> int:
        return next(self._ids)
