"""Fixes of what values, helpers and guards decide. Real helm renders each before and after."""

import json

import pytest

from benchmarks.charts import Verdict, judge, render_text
from benchmarks.measuring import write_folder
from rewriters.text import parse
from tests.support.charts import (
    AT_LEAST,
    HAS,
    OPTIONS,
    PATH,
    as_windows_saves_it,
    budget,
    chart,
    deployment,
    either,
    fix_chart,
    from_helper,
    ingress,
    only_if,
    role,
    with_helper,
)
from tests.support.programs import require

VALUES = """\
enabled: true
flag: false
hosts: [a.example.test]
annotations: {}
port: 80
extra: []
blank: ""
api: extensions/v1beta1
rbac: {api: v1beta1}
"""
OLD_PATHS = [
    {"path": "/a", "backend": {"serviceName": "a", "servicePort": 8080}},
    {"path": "/b", "pathType": "Exact", "backend": {"serviceName": "b", "servicePort": "web"}},
    {"backend": {"resource": {"kind": "Bucket", "name": "c"}}},
]
MATCH = {"matchLabels": {"a": "b"}}
OLD_METRICS = [
    {"resource": {"name": "cpu", "targetAverageUtilization": 60}},
    {"resource": {"name": "memory", "targetAverageValue": "1Gi"}},
    {"pods": {"metricName": "a", "selector": MATCH, "targetAverageValue": 0}},
    {"external": {"metricName": "a", "metricSelector": MATCH, "targetValue": "5"}},
    {"object": {"target": {"kind": "Service"}, "targetValue": 1, "averageValue": 2}},
    {"resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 5}}},
]
OVERRIDES = (
    {},
    {"metrics": OLD_METRICS, "keep": 0, "surge": "", "type": "Exact", "update": "RollingUpdate"},
    {"port": "web", "flag": True, "extra": OLD_PATHS, "roll": {"type": "Recreate"}},
    {"rules": [{"host": "a.example.test"}, {"http": {"paths": OLD_PATHS}}]},
    {"port": "8080", "roll": {"rollingUpdate": {"maxUnavailable": 0}}},
)
LABELS = " {matchLabels: {app: till}}"
BODY = ingress(port="{{ .Values.port }}").partition("\n")[2]
BETAS = ("apiVersion: networking.k8s.io/v1beta1", "apiVersion: extensions/v1beta1")
NEW, OLD = "apiVersion: policy/v1", "apiVersion: policy/v1beta1"
EXTRA = "{{- with .Values.extra }}\n{{ toYaml . | indent 6 }}\n{{- end }}\n"
PATH_TYPE = "        {{- if .Values.flag }}\n        pathType: Prefix\n        {{- end }}\n"
RULES = ingress().partition("  - host")[0]
WITH_TYPE = "        {{- with .Values.type }}\n        pathType: {{ . }}\n        {{- end }}\n"
CALL = '{{- include "till.selectorLabels" . | nindent 8 }}'
ROLL = '((.Values.roll).type | default "RollingUpdate")'
TYPE = f"  strategy:\n    type: {{{{ {ROLL} }}}}\n"
ARMS = "{{- if .Values.flag }}\n          %s\n{{- else }}\n          %s # plain\n{{- end }}\n"
PORTS = "servicePort: https", "servicePort: {{ .Values.port }}"


def named(text, call='{{ include "it" . }}\n'):
    return {"templates/_it.tpl": f'{{{{- define "it" -}}}}\n{text}{{{{- end -}}}}\n', PATH: call}


UNSET_TYPE = "path: /\n        pathType: %s\n"
UNSET_LIMITS = """\
  revisionHistoryLimit: {{ .Values.keep }}
  progressDeadlineSeconds: {{ $.Values.deadline }} # seconds
  strategy:
    rollingUpdate:
      maxSurge: {{ .Values.surge }}
      maxUnavailable: {{ .Values.down | quote }}
"""
CONVERTED = {
    "a pathType that may be unset": ingress().replace(
        "path: /\n", UNSET_TYPE % "{{ .Values.blank | title }}"
    ),
    "a quoted pathType that may be unset, under an if": ingress().replace(
        "path: /\n", "path: /\n" + PATH_TYPE.replace("Prefix", "{{ .Values.type | quote }}")
    ),
    "limits that may be unset": deployment(spec=UNSET_LIMITS),
    "an update strategy that may be unset": deployment(
        spec="  updateStrategy:\n    type: {{ .Values.update }}\n"
    ).replace("Deployment", "DaemonSet"),
    "port from values": ingress(port="{{ .Values.port }}"),
    "port with a default": ingress(port="{{ .Values.none | default .Values.port }} # either"),
    "port in a variable": "{{- $port := .Values.port -}}\n" + ingress(port="{{ $port }}"),
    "port from a helper": with_helper(ingress(port='{{ template "it" . }}'), "{{ .Values.port }}"),
    "port in arms": ingress(port="{{ if .Values.flag }}{{ .Values.port }}{{ else }}81{{ end }}"),
    "port with a suffix": ingress(port="{{ .Chart.Name }}-web"),
    "paths after": ingress() + EXTRA,
    "paths before": ingress().replace(
        "paths:\n", "paths:\n      {{- with .Values.extra }}{{ toYaml . | nindent 6 }}{{ end }}\n"
    ),
    "paths alone": ingress("        {{- toYaml .Values.extra | nindent 8 }}\n"),
    "rules after": RULES
    + "    - host: a.example.test\n"
    + EXTRA.replace("extra", "rules").replace("6", "4"),
    "rules alone": RULES + "    {{- toYaml (.Values.rules | default list) | nindent 4 }}\n",
    "paths from a helper": with_helper(
        ingress('{{ include "it" . | indent 6 }}\n'),
        "- backend:\n    serviceName: a\n    servicePort: {{ .Values.port }}",
    ),
    "path type that may be absent": ingress().replace("path: /\n", "path: /\n" + PATH_TYPE),
    "ingress in a define": named(ingress(port="{{ .Values.port }}")),
    "workload in a define": named(
        deployment(), '{{- range .Values.hosts }}\n---\n{{ include "it" $ }}\n{{- end }}\n'
    ),
    "labels from a helper": deployment(labels=f"        {CALL}\n        tier: web\n"),
    "labels from a helper at the margin": deployment(
        labels='{{ include "till.selectorLabels" . | indent 8 }}\n'
    ),
    "labels on the key's line": deployment(labels="").replace("labels:\n", f"labels: {CALL}\n"),
    "selector from a helper, own labels from values": deployment(
        spec='  selector:\n    matchLabels:\n{{ include "till.selectorLabels" . | indent 6 }}\n',
        labels="        app: till\n        {{- if .Values.flag }}\n        tier: web\n"
        "        {{- end }}\n",
    ),
    "strategy from values": deployment(spec="  strategy:\n{{ toYaml .Values.roll | indent 4 }}\n"),
    "strategy that may be absent": deployment(
        spec="  {{- with .Values.roll }}\n  strategy: {{- toYaml . | nindent 4 }}\n  {{- end }}\n"
    ),
    "type of a strategy": deployment(
        spec='  strategy:\n    type: {{ (.Values.roll).type | default "RollingUpdate" | quote }}\n'
    ),
    "update strategy from values": deployment(
        spec="{{- if .Values.roll }}\n  updateStrategy:\n{{ toYaml .Values.roll | indent 4 }}\n"
        "{{- end }}\n"
    ).replace("Deployment", "DaemonSet"),
    "recreated under some values": deployment(
        spec=only_if(".Values.flag", "  strategy:\n    type: Recreate\n")
    ),
    "part of a strategy that may be absent": deployment(
        spec=only_if(".Values.flag", "  strategy:\n    type: RollingUpdate\n")
    ),
    "limits beside a type from values": deployment(
        spec=TYPE + only_if(f'eq {ROLL} "RollingUpdate"', "    rollingUpdate:\n      maxSurge: 3\n")
    ),
    "limits that are cleared": deployment(
        spec=TYPE + only_if(f'eq {ROLL} "Recreate"', "    rollingUpdate: null\n")
    ),
    "update strategy under some values": deployment(
        spec=only_if(".Values.flag", "  updateStrategy:\n    type: RollingUpdate\n")
    ).replace("Deployment", "DaemonSet"),
    "history under some values": deployment(
        spec=only_if(".Values.flag", "  revisionHistoryLimit: 3\n")
    ),
    "pod from a helper": with_helper(
        deployment().partition("      containers:")[0] + '{{ include "it" . | indent 6 }}\n',
        "containers: [{name: till, image: till}]",
    ),
    "label in a variable": '{{- $name := include "till.name" . -}}\n'
    + deployment(labels="        app: {{ $name }}\n"),
    "labels of each item": "{{- $root := . }}\n{{- range $host := .Values.hosts }}\n---\n"
    + deployment(
        labels=f"        {CALL.replace(' . ', ' $root ')}\n        host: {{{{ $host }}}}\n"
    )
    + "{{- end }}\n",
    "port in each arm": ingress(port="@").replace("          servicePort: @\n", ARMS % PORTS),
    "backend in each arm": ingress().partition("          serviceName")[0]
    + ARMS % tuple(f"serviceName: till\n          {port}" for port in PORTS),
    "metrics from values": "apiVersion: autoscaling/v2beta1\nkind: HorizontalPodAutoscaler\n"
    "metadata:\n  name: till\nspec:\n  metrics:\n"
    "{{ toYaml (.Values.metrics | default list) | indent 4 }}\n",
    "default of a part of the version": role("rbac.authorization.k8s.io/{{ .Values.rbac.api }}")
    + "---\n"
    + role("rbac.authorization.k8s.io/{{ $.Values.rbac.api }}", "other"),
    "default of a version with other fields": "apiVersion: {{ .Values.api | quote }}\n" + BODY,
    "default of a required value": 'apiVersion: {{ required "Set .Values.api" .Values.api }}\n'
    + BODY,
    "default in the template": budget(
        LABELS, 'apiVersion: {{ .Values.none | default "policy/v1beta1" }}\n'
    ),
}

# These also keep what they render for older clusters.
BRANCHED = {
    "a value chooses between old versions": either(".Values.flag", *BETAS) + BODY,
    "a pathType that may be unset, under a guard": either(AT_LEAST % "1.14", *BETAS)
    + BODY.replace("path: /\n", UNSET_TYPE % "{{ .Values.type }}"),
    "both arms are gone": "{{- if .Values.enabled -}}\n"
    + either(AT_LEAST % "1.14", *BETAS)
    + BODY
    + "{{- end }}",
    "arms without trimming, and all parts from values": (
        f"# a note\n{{{{ if {HAS % 'networking.k8s.io/v1beta1'} }}}}\n{BETAS[0]} # newer\n"
        f"{{{{ else }}}}\n{BETAS[1]}\n{{{{ end }}}}\n"
        + BODY.replace("path: /\n", "path: /\n" + PATH_TYPE)
        + EXTRA
    ),
    "helper with no served arm": with_helper(
        'apiVersion: {{ template "it" . }}\n' + BODY.removesuffix("\n"),
        either(
            AT_LEAST % "1.14", '{{- print "networking.k8s.io/v1beta1" -}}', "extensions/v1beta1"
        ),
    ),
    "helper with one answer": from_helper('{{- print "policy/v1beta1" -}}\n'),
    "variable": budget(LABELS, '{{- $api := "policy/v1beta1" }}\napiVersion: {{ $api }}\n'),
    "only where served": only_if(f"and .Values.enabled ({HAS % 'policy/v1beta1'})", budget(LABELS)),
    "a pathType in a `with`, under a guard": either(AT_LEAST % "1.14", *BETAS)
    + BODY.replace("path: /\n", "path: /\n" + WITH_TYPE),
    "an old object in each arm": either(
        AT_LEAST % "1.14", f"{BETAS[0]}\n{BODY}", f"{BETAS[1]}\n{BODY}"
    ),
    "guard in a define": named(either(AT_LEAST % "1.14", *BETAS) + BODY),
}

FROM_IT = 'apiVersion: {{ include "it" . }}\n' + BODY
OVERRIDDEN = {
    "fallback in a helper": with_helper(
        FROM_IT, '{{- default "extensions/v1beta1" .Values.apiVersion -}}'
    ),
    "value before a helper's guard": with_helper(
        FROM_IT,
        either(
            "and .Values.web .Values.web.apiVersion",
            "{{ .Values.web.apiVersion }}",
            either(AT_LEAST % "1.14", "networking.k8s.io/v1beta1", "extensions/v1beta1"),
        ),
    ),
}
V1 = "apiVersion: networking.k8s.io/v1"
# Their guards have a served branch, but their fields have none.
HALF_DONE = {
    "exact guard": either(AT_LEAST % "1.19", V1, BETAS[1]) + BODY,
    "later guard": either(AT_LEAST % "1.22", V1, BETAS[1]) + BODY + EXTRA,
    "guard in a variable": f"{{{{- $new := {AT_LEAST % '1.19'} }}}}\n"
    + either("$new", V1, BETAS[1])
    + BODY,
}
BRANCHED |= OVERRIDDEN | HALF_DONE

BARE = 'semverCompare ">=1.21" .Capabilities.KubeVersion.Version'
KIND = HAS % "policy/v1/PodDisruptionBudget"
TERNARY = 'apiVersion: {{ ternary "policy/v1" "policy/v1beta1" (%s) }}\n'
MISLED = {
    f"{shape}, {name}": files
    for name, test in {"range": BARE, "kind": KIND}.items()
    for shape, files in {
        "arms": budget(LABELS, either(test, NEW, OLD)),
        "ternary": budget(LABELS, TERNARY % test),
        "variable": budget(LABELS, f"{{{{- $new := {test} }}}}\n" + either("$new", NEW, OLD)),
        "helper": from_helper(either(test, "policy/v1", "policy/v1beta1")),
        "fields that follow": budget(LABELS, either(test, NEW, OLD))
        + only_if(test, "  unhealthyPodEvictionPolicy: AlwaysAllow\n"),
        "whole objects": either(test, budget(LABELS, NEW + "\n"), budget(LABELS)),
    }.items()
}

LEFT = {
    "port in quotes": ingress(port="{{ .Values.port | quote }}"),
    "rules at the column of the spec's own keys": ingress() + EXTRA.replace("6", "2"),
    "port in flow style": ingress("      - backend: {serviceName: a, servicePort: {{ .Port }} }\n"),
    "paths that are written one by one": ingress() + "      - {{ toJson .Values.extra }}\n",
    "lines that may join a path": ingress() + "{{ toYaml .Values.extra | indent 8 }}\n",
    "spec that an action may write": ingress().replace(
        "spec:\n", '{{ if .Values.flag }}\n{{ include "spec" . }}\n{{ else }}\nspec:\n'
    )
    + "{{ end }}\n",
    "define that nobody here calls": named(ingress(), ""),
    "define that is merged": named(ingress(), '{{ include "it" . | fromYaml | toYaml }}\n'),
    "define that is continued": named(ingress(), '{{ include "it" . }}\n  backend: {}\n'),
    "define of a library": named(ingress())
    | {"Chart.yaml": "apiVersion: v2\nname: till\nversion: 0.1.0\ntype: library\n"},
    "define that is not given the root": named(
        either(AT_LEAST % "1.14", *BETAS) + BODY, '{{ include "it" (dict "Values" .Values) }}\n'
    ),
    "labels with the chart's version": with_helper(
        deployment(labels='{{ include "it" . | indent 8 }}\n'), "chart: {{ .Chart.Version }}"
    ),
    "labels that values switch": with_helper(
        deployment(labels='{{ include "it" . | indent 8 }}\n'),
        "app: till\n{{- if .Values.flag }}\ntier: web\n{{- end }}",
    ),
    "label in a variable with a version": "{{- $a := .Chart.Version }}\n{{- $b := $a }}\n"
    + deployment(labels="        app: {{ $b }}\n"),
    "label that a `with` takes from a tag": "{{- with .Values.image.tag }}\n"
    + deployment(labels="        app: {{ . }}\n")
    + "{{- end }}\n",
    "label from a mapping that gets a version": "{{- $a := dict }}\n"
    '{{- $_ := set $a "b" .Chart.Version }}\n' + deployment(labels="        app: {{ $a.b }}\n"),
    "limits that any condition clears": deployment(
        spec=TYPE + only_if(".Values.flag", "    rollingUpdate: null\n")
    ),
    "labels of an absent helper": deployment(labels='{{ include "absent" . | indent 8 }}\n'),
    "value that is read elsewhere": "apiVersion: {{ .Values.api }}\n"
    + BODY
    + '{{ if eq .Values.api "extensions/v1beta1" }}# old{{ end }}\n',
    "value that a schema limits": {
        PATH: "apiVersion: {{ .Values.api }}\n" + BODY,
        "values.schema.json": '{"properties": {"api": {"enum": ["extensions/v1beta1"]}}}',
    },
    "guard that values override": from_helper(
        either('semverCompare ">=1.5" .Values.kubeVersion', "policy/v1beta1", "policy/v1beta1")
    ),
    "override that a values file sets": OVERRIDDEN["fallback in a helper"]
    | {"values-prod.yaml": "apiVersion: extensions/v1beta1\n"},
    "override that has a default": OVERRIDDEN["fallback in a helper"]
    | {"values.yaml": "apiVersion: networking.k8s.io/v1beta1\n"},
    "switch between versions in a helper": with_helper(
        FROM_IT, '{{ ternary "networking.k8s.io/v1beta1" "extensions/v1beta1" .Values.flag }}'
    ),
    "version that each item may set": "{{- range .Values.hosts }}\n---\n"
    + role('{{ .api | default "rbac.authorization.k8s.io/v1beta1" }}')
    + "{{- end }}\n",
    "versions with other defaults": either(
        AT_LEAST % "1.8", "apiVersion: apps/v1beta2", "apiVersion: extensions/v1beta1"
    )
    + deployment().partition("\n")[2],
}


def _chart(files):
    return chart({"values.yaml": VALUES} | ({PATH: files} if isinstance(files, str) else files))


def _fixed(files):
    run = fix_chart(files)
    assert run.findings
    assert [finding.advice for finding in run.findings if not finding.fixed] == []
    return files | run.after


class Renders:
    """Helm is slow to start, so each case is a subchart, and one run renders them all."""

    def __init__(self, folder):
        self._folder, self._known = folder, {}
        self._cases = dict(enumerate(CONVERTED | BRANCHED | MISLED))
        for side in ("before", "after"):
            files = {"Chart.yaml": b"apiVersion: v2\nname: all\nversion: 0.1.0\n"}
            for number, case in enumerate((CONVERTED | BRANCHED | MISLED).values()):
                own = (
                    _chart(case)
                    if side == "before"
                    else _chart(case) | fix_chart(_chart(case)).after
                )
                for path, data in own.items():
                    for name in (b'"it"', b'"api"'):
                        data = data.replace(name, b'"%d%s' % (number, name[1:]))
                    is_name = path == "Chart.yaml"
                    files[f"charts/c{number}/{path}"] = (
                        data.replace(b"till", b"c%d" % number) if is_name else data
                    )
            write_folder(folder / side, files)

    def of(self, name, side, *flags, values=None):
        key = side, flags, json.dumps(values)
        if key not in self._known:
            given = self._folder / "values.json"
            given.write_text(json.dumps({f"c{number}": values or {} for number in self._cases}))
            flags = [f"--values={given}", *flags]
            self._known[key] = render_text(str(require("helm")), self._folder / side, flags)
        (number,) = (number for number, case in self._cases.items() if case == name)
        parts = f"\n{self._known[key]}".split("\n---\n")
        own = (part for part in parts if part.startswith(f"# Source: all/charts/c{number}/"))
        objects = [document.data() for part in own for document in parse(part + "\n").documents]
        assert objects
        return objects


@pytest.fixture(scope="module")
def renders(tmp_path_factory):
    return Renders(tmp_path_factory.mktemp("charts"))


@pytest.mark.parametrize("name", CONVERTED | BRANCHED)
def test_any_values_render_as_before_converted(name, renders):
    _fixed(_chart((CONVERTED | BRANCHED)[name]))
    for values in OVERRIDES:
        before, after = (renders.of(name, side, values=values) for side in ("before", "after"))
        assert {judge(*pair, OPTIONS) for pair in zip(before, after, strict=True)} == {
            Verdict.FIXED
        }


@pytest.mark.parametrize("name", BRANCHED)
def test_older_clusters_get_what_they_got(name, renders):
    for flags, values in (("--kube-version=1.13.0", {}), ("--kube-version=1.18.0", OVERRIDES[2])):
        before, after = (renders.of(name, s, flags, values=values) for s in ("before", "after"))
        assert before == after


@pytest.mark.parametrize(
    "name", [*OVERRIDDEN, *(n for n in CONVERTED if n.startswith("default of"))]
)
def test_a_version_that_a_user_sets_keeps_its_meaning(name, renders):
    own = {"apiVersion": "networking.k8s.io/v1beta1"}
    values = {"api": own["apiVersion"], "rbac": {"api": "v1alpha1"}, "web": own, **own}
    assert renders.of(name, "before", values=values) == renders.of(name, "after", values=values)


@pytest.mark.parametrize("name", MISLED)
def test_a_misled_guard_renders_what_its_author_meant(name, renders):
    _fixed(_chart(MISLED[name]))
    meant = renders.of(name, "before", "--api-versions=policy/v1/PodDisruptionBudget")
    managed, old = "--kube-version=v1.30.2-eks-1", "--kube-version=1.20.0"
    assert renders.of(name, "before", managed)[0]["apiVersion"] == "policy/v1beta1"
    assert renders.of(name, "after", managed) == meant
    assert meant[0]["apiVersion"] == "policy/v1"
    assert renders.of(name, "after", old) == renders.of(name, "before", old)


@pytest.mark.parametrize("name", CONVERTED | BRANCHED | MISLED)
def test_crlf_and_bom_change_nothing_else(name):
    files = _chart((CONVERTED | BRANCHED | MISLED)[name])
    assert _fixed(as_windows_saves_it(files)) == as_windows_saves_it(_fixed(files))


@pytest.mark.parametrize("name", LEFT)
def test_is_left_to_a_person(name):
    run = fix_chart(_chart(LEFT[name]))
    assert run.statuses == [("kubernetes-api", "manual")]
    assert not run.result.changed


@pytest.mark.parametrize(
    "test",
    [
        'semverCompare ">=1.21" (regexFind "v[0-9.]+" .Capabilities.KubeVersion.Version)',
        f"or ({KIND}) ({HAS % 'policy/v1'})",
        f'and ({AT_LEAST % "1.21"}) (semverCompare ">=2.0" .Values.tag)',
    ],
)
def test_a_guard_that_cannot_be_misled_is_no_finding(test):
    assert fix_chart(budget(LABELS, either(test, NEW, OLD))).findings == ()
    assert fix_chart(budget(LABELS, TERNARY % test)).findings == ()


@pytest.mark.parametrize("name", HALF_DONE)
def test_old_fields_below_a_working_guard_get_a_branch(name):
    run = fix_chart(_chart(HALF_DONE[name]))
    assert (run.only().rule, str(run.only().breaks_in)) == ("old-fields", "Kubernetes 1.19")
    assert run.text(PATH).count(f"{V1}\n") == (1 if name == "exact guard" else 2)


def test_old_fields_of_objects_that_share_a_value_are_fixed_together():
    header = 'apiVersion: {{ .Values.api | default "networking.k8s.io/v1" }}\n'
    one = only_if(AT_LEAST % "1.14", header + BODY)
    run = fix_chart(_chart({PATH: one, "templates/other.yaml": one}))
    assert [(found.rule, found.fixed) for found in run.findings] == [("old-fields", True)] * 2
    assert "api: networking.k8s.io/v1\n" in run.text("values.yaml")


def test_a_question_for_the_kind_is_widened_too():
    question = HAS % "policy/v1beta1/PodDisruptionBudget"
    run = fix_chart(only_if(question, budget(LABELS)))
    assert f'if or ({question}) (semverCompare ">=1.21-0"' in run.text(PATH)


def test_a_field_that_the_values_set_keeps_its_line():
    line = "  revisionHistoryLimit: {{ .Values.port }}\n"
    assert line in fix_chart(_chart(deployment(spec=line))).text(PATH)


def test_a_question_through_a_variable_is_widened_too():
    apis = "{{- $apis := .Capabilities.APIVersions }}\n"
    run = fix_chart(apis + only_if('$apis.Has "policy/v1beta1"', budget(LABELS)))
    assert run.statuses == [("kubernetes-api", "review")]
    assert 'if or ($apis.Has "policy/v1beta1") (semverCompare ">=1.21-0"' in run.text(PATH)


def test_a_new_default_needs_its_release_and_a_new_branch_does_not():
    default = fix_chart(_chart(CONVERTED["default of a version with other fields"])).only()
    assert [str(need) for need in default.needs] == ["Kubernetes 1.19"]
    assert fix_chart(_chart(BRANCHED["both arms are gone"])).only().needs == ()


def test_other_values_that_hold_the_old_version_are_named():
    files = _chart(CONVERTED["default of a part of the version"])
    found = fix_chart(files | {"values-prod.yaml": "rbac:\n  api: v1beta1\n"}).findings[0]
    assert found.cautions == ("`values-prod.yaml` may still set the old version.",)


@pytest.mark.parametrize("one", [BRANCHED["both arms are gone"], CONVERTED["paths after"]])
def test_many_alike_in_one_file_are_all_fixed(one):
    _fixed(_chart(f"---\n{one}\n".replace("enabled -}}", "enabled }}") * 15))


def test_objects_that_share_a_misled_helper_change_together():
    files = MISLED["helper, range"]
    run = fix_chart(files | {"templates/other.yaml": files[PATH]})
    assert [found.fixed for found in run.findings] == [True, True]
    assert run.text("templates/_api.tpl").count("-0") == 1


def test_each_chart_that_holds_the_fix_is_listed():
    inner = {"charts/db/Chart.yaml": "name: db\n", "charts/db/templates/role.yaml": role()}
    assert fix_chart(inner).only().steps[1:] == (
        "Raise `version` in `charts/db/Chart.yaml`.",
        "Raise `version` in `Chart.yaml`.",
    )
