"""The rules that upgrade objects: each moves with all that refers to it, or not at all."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from rewriters.apis import templates
from rewriters.apis.following import follow, respect_guards
from rewriters.apis.stale_links import stale_link
from rewriters.apis.upgrades import Upgrade, upgrades_for
from rewriters.findings import Finding, Status, code
from rewriters.fixes import Fix, NeedsPersonError, Spotted
from rewriters.kustomize.links import Link, links_in
from rewriters.kustomize.selectors import Selector, objects_reaching
from rewriters.partition import Partition
from rewriters.repository.file import Object
from rewriters.repository.workspace import Workspace
from rewriters.text import Node
from rewriters.text.apply import outermost
from rewriters.text.edits import Edit, Set, UneditableError


def check(workspace: Workspace) -> Iterator[Fix]:
    upgrades: dict[Object, Upgrade] = {}
    for found in workspace.objects:
        selected = (u for u in upgrades_for(found, workspace) if u.rule in workspace.rules)
        if upgrade := next(selected, None):
            upgrades[found] = upgrade
    web = _Web(workspace, upgrades)
    yield from web.fixes()
    yield from web.stale_links()


class _Web:
    def __init__(self, workspace: Workspace, upgrades: dict[Object, Upgrade]) -> None:
        self.workspace, self.upgrades, self.graph = workspace, upgrades, workspace.graph
        self.together = Partition(upgrades)
        reaching = cache(lambda layer: objects_reaching(layer, self.graph))
        self.links = links_in(self.graph)
        # What each selector would pick if versions did not count, and what each link picks today.
        self.named = {
            selector: selector.named(reaching(selector.layer), self.graph)
            for link in self.links
            for selector in link.selectors
        }
        self.picked = {link: self._picks(*link.selectors) for link in self.links}
        self.bodies: dict[Object, list[Node]] = defaultdict(list)
        for link in self.links:
            for found in self.picked[link] if link.body else ():
                self.bodies[found].append(link.node)

    def fixes(self) -> Iterator[Fix]:
        for link in self.links:
            self._follow(link)
        for objects in self.together.parts():
            upgrades = [self.upgrades[found] for found in objects]
            stuck = next((upgrade for upgrade in upgrades if not upgrade.can_go), None)
            if stuck is None:
                edits = [edit for upgrade in upgrades for edit in upgrade.change.edits]
                yield Fix([self._spot(upgrade) for upgrade in upgrades], edits)
                continue
            for upgrade in upgrades:
                if upgrade.can_go:
                    upgrade.obstacle = NeedsPersonError(
                        f"It shares a patch with {code(stuck.object.subject)} in "
                        f"{code(stuck.object.path)}, which cannot move yet."
                    )
                yield Fix([self._spot(upgrade)])

    def stale_links(self) -> Iterator[Fix]:
        for link in self.links:
            named = [found for selector in link.selectors for found in self.named[selector]]
            if not any(found in self.upgrades for found in self.picked[link]):
                yield from stale_link(link, self.picked[link], named, self.workspace)

    def _picks(self, *selectors: Selector) -> list[Object]:
        picks = (o for s in selectors for o in self.named[s] if s.fits(o.api_version, o.kind))
        return list(dict.fromkeys(picks))

    def _moving(self, objects: list[Object]) -> list[Upgrade]:
        return [self.upgrades[o] for o in objects if o in self.upgrades and self.upgrades[o].can_go]

    def _follow(self, link: Link) -> None:
        self._refuse_new_matches(link)
        picked = self.picked[link]
        peers = [o.node for o in picked]
        peers += (body for o in picked for body in self.bodies[o] if body is not link.body)
        has_edits = False
        for upgrade in self._moving(picked):
            try:
                respect_guards(link, upgrade)
                change = follow(link, upgrade, peers)
                edits = change.edits + self._selector_edits(link, upgrade)
                if edits and not has_edits:
                    self._tie(link, upgrade)
                    upgrade.change.do("carry its patches and selectors along", edits)
                    upgrade.change.cautions |= change.cautions
                    has_edits = True
                upgrade.change.edits += self._ignored_header(link, upgrade)
            except NeedsPersonError as obstacle:
                _block(upgrade, link, obstacle.reason)
            except UneditableError as error:
                _block(upgrade, link, f"It cannot be edited, because {error}.")

    def _selector_edits(self, link: Link, upgrade: Upgrade) -> list[Edit]:
        old, new, edits = upgrade.old, upgrade.new, []
        for selector in {selector.node: selector for selector in link.selectors}.values():
            if selector.fits(old.name, old.kind) and not selector.fits(new.name, new.kind):
                edits += selector.follow(new.name)
        return edits

    def _ignored_header(self, link: Link, upgrade: Upgrade) -> list[Edit]:
        """Beside a target the header has no effect, but it should not name what is gone."""
        header = link.body.get("apiVersion") if link.body else None
        if header is None or any(selector.is_header for selector in link.selectors):
            return []
        is_own = (header.value, link.node.text_at("kind")) == (upgrade.old.name, upgrade.old.kind)
        is_open = not self.workspace.lock_on(self.workspace.file_of(header).path)
        is_due = is_own and is_open and upgrade.new is not upgrade.old
        return [Set(header, upgrade.new.name, suits_every_user=True)] if is_due else []

    def _tie(self, link: Link, upgrade: Upgrade) -> None:
        """The link is about to change, so all that it picks must change in the same way."""
        for selector in link.selectors:
            is_local = selector.names_one_object and self.named[selector]
            if not is_local and not self.graph.sees_everything(selector.layer):
                raise NeedsPersonError("It may also reach objects of a remote base or a chart.")
            if selector.fits(upgrade.new.name, upgrade.new.kind):
                continue
            for other in self.named[selector]:
                if other.api_version == upgrade.new.name and not selector.is_header:
                    raise NeedsPersonError(f"It would start to reach {code(other.subject)}.")
        for found in self.picked[link]:
            peer = self.upgrades.get(found)
            is_alike = peer and (peer.rule, peer.new.name) == (upgrade.rule, upgrade.new.name)
            if not is_alike:
                raise NeedsPersonError(
                    f"It also reaches {code(found.subject)}, which stays behind."
                )
        self.together.join(*self.picked[link])

    def _refuse_new_matches(self, link: Link) -> None:
        for selector in link.selectors:
            # A header that names the new version fails the build today, and the upgrade cures it.
            for upgrade in self._moving([] if selector.is_header else self.named[selector]):
                old, new = upgrade.old, upgrade.new
                is_patch = link.separator != "/"
                if is_patch and selector.fits(new.name, new.kind) > selector.fits(
                    old.name, old.kind
                ):
                    _block(
                        upgrade, link, "It passes the object over today, and would start to match."
                    )

    def _spot(self, upgrade: Upgrade) -> Spotted:
        node = upgrade.object.version_node
        return Spotted(node, _finding(self.workspace, node, upgrade))


def _block(upgrade: Upgrade, link: Link, reason: str) -> None:
    path = outermost(link.node).source.path
    what = "A patch" if link.body or link.operations or link.is_unreadable else "A selector"
    upgrade.obstacle = NeedsPersonError(
        f"{what} in {code(path)} cannot follow the object. {reason}"
    )


def _finding(workspace: Workspace, node: Node, upgrade: Upgrade) -> Finding:
    change, obstacle = upgrade.change, upgrade.obstacle
    shared = {
        "message": upgrade.message,
        "detail": upgrade.old.name,
        "breaks_in": upgrade.old.breaks_in,
    }
    chart_steps = templates.steps_for(upgrade.object.path, workspace)
    if upgrade.waits_for:
        return workspace.finding(
            node, upgrade.rule, Status.LATER, advice=upgrade.waits_for, **shared
        )
    if obstacle:
        explained = {"advice": obstacle.reason, "excerpt": obstacle.excerpt, "steps": chart_steps}
        return workspace.finding(node, upgrade.rule, Status.MANUAL, **explained, **shared)
    return workspace.finding(
        node,
        upgrade.rule,
        Status.REVIEW if change.cautions else Status.SAFE,
        advice=change.advice,
        cautions=tuple(change.cautions),
        steps=(*change.steps, *chart_steps),
        needs=upgrade.new.needs,
        **shared,
    )
