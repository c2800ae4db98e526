"""Small manifests, and a repository with the bot installed."""

from bot.reconcile import accept_command, carry_out, reconcile, review

ALL = "k8sfix/all"
SETTINGS = ".k8sfix.yaml"
PER_RULE = "pull_request_per_rule: true\n"

NUMERIC_KEY = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ports\ndata:\n  8080: web\n"
UNREADABLE = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [\n"


def role(name, version="v1beta1", note="one"):
    """Old, it has one `safe` fix, far from the line that holds the note."""
    return (
        f"apiVersion: rbac.authorization.k8s.io/{version}\nkind: ClusterRole\n"
        f"metadata:\n  name: {name}\nrules:\n- apiGroups: ['']\n  resources: [pods]\n"
        f"  verbs: [get]\n# {note}\n"
    )


def fixed_role(name, note="one"):
    return role(name, "v1", note)


def security_policy(name):
    """It has no successor, so it is `manual`."""
    return f"apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata:\n  name: {name}\n"


class Installed:
    """A hosted repository. Its own methods are a person's doings; those below are the bot's."""

    def __init__(self, hosted):
        self.hosted = hosted
        self.server = hosted.server
        self.repo = hosted.handle()
        self.settings = self.server.settings()

    def __getattr__(self, name):
        return getattr(self.hosted, name)

    def reconcile(self, **options):
        return reconcile(self.server.forge, self.repo, self.settings, **options)

    def review(self, pull):
        review(self.server.forge, self.repo, self.settings, pull.number)

    def accept(self, event):
        return accept_command(self.server.forge, self.repo, event)

    def carry_out(self, event):
        return carry_out(self.server.forge, self.repo, self.settings, event)

    def command(self, item, text):
        """Give a command as a person with write access, and return the reply."""
        event = self.comment(item, text)
        assert self.accept(event)
        self.carry_out(event)
        return self.said(item)[-1]

    def said(self, item):
        return [note.body for note in self.comments(item) if note.author == self.server.bot]

    def proposed(self, branch=ALL):
        """The files that the bot's last commit on a branch changes."""
        tip = self.head(branch)
        return self.text("diff", "--name-only", f"{tip}^", tip).split()

    def everything(self):
        items = self.items()
        return self.branches(), items, [self.comments(item) for item in items]
