"""Gets each group's outcome: from the cache, from a group that is alike, or from the rules."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from rewriters.engine.cache import Cache, digest_of_texts, key_of
from rewriters.engine.groups import Common, Group, Note, Outcome, Survey
from rewriters.model.findings import Finding

if TYPE_CHECKING:
    from rewriters.repository.file import File

Batch = list[Group]
BatchMap = Callable[[Callable[[Batch], list[Outcome]], list[Batch]], Iterable[list[Outcome]]]
Progress = Callable[[int, int], None]
Notes = dict[str, Note]  # of one group, by path

_BATCH_BYTES = 100_000
_NOTHING = Outcome()


class Work:
    def __init__(
        self, contents: Mapping[str, bytes], cache: Cache, survey: Survey, common: Common
    ) -> None:
        self._contents, self._cache, self._survey, self._common = contents, cache, survey, common
        self._common_key, self._placed = key_of(common), set(survey.placed)

    def outcomes(
        self, groups: list[Notes], map_groups: BatchMap, progress: Progress | None
    ) -> Iterator[Outcome]:
        alike = self._by_key(groups)
        kept = self._cache.get_all(alike)
        fresh = {key: alike[key][0] for key in alike if key not in kept}
        total, done = sum(map(len, groups)), 0
        for key, outcome in chain(kept.items(), self._computed(fresh, map_groups) if fresh else ()):
            for notes in alike[key] if outcome != _NOTHING else ():
                first = next(iter(notes))
                yield _moved(outcome, first) if self._is_lone(notes) else outcome
            done += sum(map(len, alike[key]))
            if progress:
                progress(done, total)

    def unserved(self, whole: Outcome, shown: set[str]) -> list[Finding]:
        from rewriters.rules.unserved_kind import Inventory, definitions_for, unserved_kinds

        unseen = [path for path in self._survey.with_definitions if path not in shown]
        kinds = sorted({(use.group, use.kind) for use in whole.uses})
        key = key_of("definitions", kinds, unseen, [self._cache.digests[path] for path in unseen])
        if (more := self._cache.get(key)) is None:
            more = list(definitions_for(whole.uses, self._opened(unseen).values()))
            self._cache.put(key, more)
        return [
            replace(found, new_line=whole.new_lines.get(found.path, {}).get(found.subject))
            for found in unserved_kinds(
                Inventory(whole.uses, whole.definitions + more), whole.findings
            )
        ]

    def _by_key(self, groups: list[Notes]) -> dict[str, list[Notes]]:
        digest_of, note_key = self._cache.digests.__getitem__, cache(repr)
        alike: dict[tuple[str, ...], list[Notes]] = defaultdict(list)
        for notes in groups:
            given = *self._names(notes), *map(digest_of, notes), *map(note_key, notes.values())
            alike[given].append(notes)
        return {digest_of_texts((self._common_key, *given)): alike[given] for given in alike}

    def _is_lone(self, notes: Notes) -> bool:
        options = self._common.options
        is_named = options.declined or options.withdrawn  # a fingerprint holds the path
        return len(notes) == 1 and not is_named and self._placed.isdisjoint(notes)

    def _names(self, notes: Notes) -> Iterable[str]:
        """A lone file is checked without its folder, so that all its copies share one outcome."""
        return [next(iter(notes)).rpartition("/")[2]] if self._is_lone(notes) else notes

    def _computed(
        self, fresh: Mapping[str, Notes], map_groups: BatchMap
    ) -> Iterator[tuple[str, Outcome]]:
        from rewriters.engine.containment import fix_batch

        opened = self._opened(path for notes in fresh.values() for path in notes)
        groups = {}
        for key, notes in fresh.items():
            names = dict(zip(notes, self._names(notes), strict=True))
            files = {name: opened[path].detached(name) for path, name in names.items()}
            groups[key] = Group(files, {names[path]: note for path, note in notes.items()})
        # The dearest go first, so that no core is left with one at the end.
        keys = sorted(groups, key=lambda key: -groups[key].cost)
        work = partial(fix_batch, common=self._common)
        outcomes = chain.from_iterable(
            map_groups(work, list(_batches(map(groups.__getitem__, keys))))
        )
        for key, outcome in zip(keys, outcomes, strict=True):
            if outcome.is_repeatable:
                self._cache.put(key, outcome)
            yield key, outcome

    def _opened(self, paths: Iterable[str]) -> Mapping[str, "File"]:
        from rewriters.repository.charts import chart_folders, form_of
        from rewriters.repository.file import File

        charts, opened = chart_folders(self._survey.placed), self._cache.opened
        return {p: opened.get(p) or File(p, self._contents[p], form_of(p, charts)) for p in paths}


def _batches(groups: Iterable[Group]) -> Iterator[Batch]:
    batch, size = [], 0
    for group in groups:
        batch.append(group)
        size += group.cost
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _moved(outcome: Outcome, path: str) -> Outcome:
    return Outcome(
        [replace(f, path=path, touches=f.touches and (path,)) for f in outcome.findings],
        {path: next(iter(outcome.changed.values()))} if outcome.changed else {},
        [use._replace(path=path) for use in outcome.uses],
        [definition._replace(path=path) for definition in outcome.definitions],
        {path: next(iter(outcome.new_lines.values()))} if outcome.new_lines else {},
    )
