"""Parts of test charts, in the shapes that real ones have."""

from rewriters.model.options import Options
from rewriters.model.releases import Product, Version
from rewriters.repository.paths import is_wanted
from tests.support.golden import as_bytes, fix

TARGETS = {"kubernetes": "1.34"}
OPTIONS = Options(flag_targets={Product.KUBERNETES: Version(1, 34)})
PATH = "templates/app.yaml"
HAS = '.Capabilities.APIVersions.Has "%s"'
AT_LEAST = 'semverCompare ">=%s-0" .Capabilities.KubeVersion.GitVersion'

HELPERS = """\
{{/* Paths such as /api/* are no comment. */}}
{{- define "till.paths" -}}/api/*{{- end }}
{{- define "till.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 -}}
{{- end }}
{{- define "till.chart" -}}
{{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}
{{- define "till.selectorLabels" -}}
app: {{ include "till.name" . }}
{{- end }}
{{- define "till.render" -}}
{{ toYaml . }}
{{- end }}
"""
VALUES = """\
enabled: true
flag: false
hosts: [a.example.test]
annotations: {}
extra: []
service: {port: 80}
"""
OTHER_VALUES = """\
flag: true
hosts: [a.example.test, b.example.test]
annotations: {team: shop}
service: {port: 8080}
"""


def chart(files):
    """A chart around one template, or around files by path."""
    files = {PATH: files} if isinstance(files, str | bytes) else files
    base = {
        "Chart.yaml": "apiVersion: v2\nname: till\nversion: 0.1.0\n",
        "values.yaml": VALUES,
        "templates/_helpers.tpl": HELPERS,
        "templates/NOTES.txt": role(name="{{ .Release.Name }}"),
    }
    return {path: as_bytes(text) for path, text in (base | files).items()}


def fix_chart(files, targets=TARGETS):
    return fix({path: data for path, data in chart(files).items() if is_wanted(path)}, targets)


def role(version="rbac.authorization.k8s.io/v1beta1", name="till"):
    return f"apiVersion: {version}\nkind: Role\nmetadata:\n  name: {name}\n"


def ingress(paths=None, *, metadata="", port="http", name="till"):
    paths = paths or (
        f"      - path: /\n        backend:\n          serviceName: {name}\n"
        f"          servicePort: {port}\n"
    )
    return (
        f"apiVersion: extensions/v1beta1\nkind: Ingress\nmetadata:\n  name: till\n{metadata}"
        f"spec:\n  rules:\n  - host: shop.example.test\n    http:\n      paths:\n{paths}"
    )


def deployment(*, metadata="", spec="", labels="        app: till\n", pod=""):
    return (
        f"apiVersion: extensions/v1beta1\nkind: Deployment\nmetadata:\n  name: till\n{metadata}"
        f"spec:\n{spec}  template:\n    metadata:\n      labels:\n{labels}"
        f"    spec:\n      containers:\n      - name: till\n        image: till:1\n{pod}"
    )


def budget(selector, header="apiVersion: policy/v1beta1\n"):
    return (
        f"{header}kind: PodDisruptionBudget\nmetadata:\n  name: till\n"
        f"spec:\n  minAvailable: 1\n  selector:{selector}\n"
    )


def either(condition, first, second):
    return f"{{{{- if {condition} -}}}}\n{first}\n{{{{- else -}}}}\n{second}\n{{{{- end }}}}\n"


def only_if(condition, text):
    return f"{{{{- if {condition} }}}}\n{text}{{{{- end }}}}\n"


def with_helper(text, body):
    return {PATH: text, "templates/_it.tpl": f'{{{{- define "it" -}}}}\n{body}\n{{{{- end -}}}}\n'}


def from_helper(body):
    return {
        "templates/_api.tpl": f'{{{{- define "api" -}}}}\n{body}{{{{- end -}}}}\n',
        PATH: budget(" {matchLabels: {app: till}}", 'apiVersion: {{ include "api" . }}\n'),
    }


def as_windows_saves_it(files):
    return {
        path: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") if path.startswith("templ") else data
        for path, data in files.items()
    }
