"""One line an event, with the repository and the delivery that it is about, and no secret."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import partial
from types import MappingProxyType

from bot.reports.terminal import printable
from bot.settings import Settings

# Credentials that are minted at run time, and so are in no setting.
_MINTED = r"\bgh[psuor]_[\w.-]{8,}|\beyJ[\w-]{8,}\.[\w.-]+|(?i:(?<=authorization: )\w+ \S+)"
_CHATTY = ("dbos", "github", "gitlab", "urllib3", "waitress", "markdown_it", "asyncio")

_fields: ContextVar[Mapping[str, object]] = ContextVar("fields", default=MappingProxyType({}))


@contextmanager
def about(**fields: object) -> Iterator[None]:
    """Add fields to every line that this thread logs meanwhile."""
    token = _fields.set({**_fields.get(), **fields})
    try:
        yield
    finally:
        _fields.reset(token)


def redact(text: str, secrets: Iterable[str]) -> str:
    longest_first = sorted(secrets, key=len, reverse=True)
    return re.sub("|".join([*map(re.escape, longest_first), _MINTED]), "[redacted]", text)


class Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._redact = partial(redact, secrets=settings.secrets())
        self._as_json = settings.log_format == "json"

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), self._redact(record.getMessage())
        fields = dict(_fields.get())
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        fields = {k: self._redact(v) if isinstance(v, str) else v for k, v in fields.items()}
        if self._as_json:
            return json.dumps({"time": time, "level": level, "message": message, **fields})
        pairs = (f"{name}={value}" for name, value in fields.items())
        return printable(" ".join([time, level, message, *pairs]))


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings))
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _CHATTY:  # their lower levels show requests, with headers
        logging.getLogger(name).setLevel(logging.WARNING)
        logging.getLogger(name).handlers = [logging.NullHandler()]  # or some add their own
        logging.getLogger(name).propagate = True
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a line for each waiting request
