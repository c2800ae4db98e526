"""Guards, and the templates that are reported or passed over but never edited."""

import pytest

from tests.support.charts import (
    AT_LEAST,
    HAS,
    PATH,
    TARGETS,
    budget,
    deployment,
    either,
    fix_chart,
    from_helper,
    ingress,
    only_if,
    role,
)
from tests.support.golden import fix

LABELS = " {matchLabels: {app: till}}"
POLICY = "kind: PodSecurityPolicy\nmetadata:\n  name: till\n"


NEW, OLD = "apiVersion: policy/v1", "apiVersion: policy/v1beta1"
INGRESSES = "apiVersion: networking.k8s.io/v1", "apiVersion: extensions/v1beta1"

SILENT = {
    "two lines": budget(LABELS, either(HAS % "policy/v1", NEW, OLD)),
    "old arm first": budget(LABELS, either(HAS % "policy/v1beta1/PodDisruptionBudget", OLD, NEW)),
    "one line": budget(
        LABELS,
        f"apiVersion: {{{{ if {HAS % 'policy/v1'} }}}}policy/v1"
        "{{ else }}policy/v1beta1{{ end }}\n",
    ),
    "ternary": budget(
        LABELS,
        f'apiVersion: {{{{ ternary "policy/v1" "policy/v1beta1" ({HAS % "policy/v1"}) }}}}\n',
    ),
    "variable": budget(
        LABELS, f"{{{{- $new := {AT_LEAST % '1.21'} }}}}\n" + either("$new", NEW, OLD)
    ),
    "the served APIs in a variable": budget(
        LABELS,
        "{{- $apis := .Capabilities.APIVersions }}\n" + either('$apis.Has "policy/v1"', NEW, OLD),
    ),
    "helper": from_helper(either(AT_LEAST % "1.21", '{{- print "policy/v1" -}}', "policy/v1beta1")),
    "helper of an absent library": budget(LABELS, 'apiVersion: {{ include "common.api" . }}\n'),
    "whole objects": either(HAS % "policy/v1", budget(LABELS, NEW + "\n"), budget(LABELS)),
    "a file for each": {
        PATH: only_if(HAS % "policy/v1", budget(LABELS, NEW + "\n")),
        "templates/old.yaml": only_if(f"not ({HAS % 'policy/v1'})", budget(LABELS)),
    },
    "no successor, and only where served": only_if(
        f"and .Values.flag ({HAS % 'policy/v1beta1/PodSecurityPolicy'})", f"{OLD}\n{POLICY}"
    ),
    "old fields for old clusters": ingress(
        "      - path: /\n        pathType: Prefix\n        backend:\n"
        f"          {{{{- if {AT_LEAST % '1.19'} }}}}\n"
        "          service: {name: till, port: {number: 80}}\n          {{- else }}\n"
        "          serviceName: till\n          servicePort: 80\n          {{- end }}\n"
    ).replace("extensions/v1beta1", "networking.k8s.io/v1"),
    "fields that follow a variable": f"{{{{- $v1 := {AT_LEAST % '1.19'} }}}}\n"
    + either("$v1", *INGRESSES)
    + ingress(
        only_if("$v1", "      - {pathType: Exact, backend: {service: {name: till}}}\n")
        + only_if("not $v1", "      - backend: {serviceName: till, servicePort: 80}\n")
    ).partition("\n")[2],
    "current version in values": {
        PATH: role("rbac.authorization.k8s.io/{{ .Values.api }}"),
        "values.yaml": "api: v1\n",
    },
    "object in a template's comment": "{{/*\n" + role() + "*/}}\n",
    "object in a ConfigMap": "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: |\n"
    + "".join(f"    {line}\n" for line in role(name="{{ .Release.Name }}").splitlines()),
    "helper that is no YAML": {
        "templates/_more.tpl": '{{- define "a" -}}\napiVersion: [\nkind: }\n{{- end -}}\n'
    },
    "keys of two items, one begun by an action": role("rbac.authorization.k8s.io/v1")
    + 'rules:\n- verbs: [get]\n{{ include "next" . | indent 0 }}\n  verbs: [list]\n',
    "keys that take turns": role("rbac.authorization.k8s.io/v1")
    + either(".Values.flag", "rules: []", "rules: [{}]").replace("-}}", "}}"),
}

REPORTED = {
    "no successor, on every new cluster": (
        either(AT_LEAST % "1.10", OLD, "apiVersion: extensions/v1beta1") + POLICY,
        "no successor",
    ),
    "beside another object's working guard": (
        {
            PATH: budget(
                LABELS, either('ge .Values.kubeVersion "5"', OLD, "apiVersion: {{ .Values.api }}")
            ),
            "templates/good.yaml": budget(LABELS, either(HAS % "policy/v1", NEW, OLD)),
        },
        "No branch",
    ),
    "beside a guarded object of another name": (
        {
            PATH: only_if(HAS % "policy/v1beta1", budget(LABELS)),
            "templates/web.yaml": only_if(HAS % "policy/v1", budget(LABELS, NEW + "\n")).replace(
                "name: till", "name: web"
            ),
        },
        "another name",
    ),
    "a value that already works with the new version": (
        {
            PATH: deployment(spec=f"  selector:{LABELS}\n").replace(
                "extensions/v1beta1", "{{ .Values.api }}"
            ),
            "values.yaml": "api: extensions/v1beta1\n",
        },
        "would get old defaults",
    ),
    "a misled guard whose fields ask through a variable": (
        "{{- $apis := .Capabilities.APIVersions }}\n"
        + budget(LABELS, either(HAS % "policy/v1/PodDisruptionBudget", NEW, OLD))
        + only_if('$apis.Has "policy/v1/PodDisruptionBudget"', "  maxUnavailable: 1\n"),
        "knows no",
    ),
    "chosen by a value": (budget(LABELS, either(".Values.flag", NEW, OLD)), "from values"),
    "an old fallback, which other values may reach": (
        {
            PATH: role('rbac.authorization.k8s.io/{{ default "v1beta1" .Values.api }}'),
            "values.yaml": "api: v1\n",
        },
        "from values",
    ),
    "only where its helper's version is served": (
        {
            "templates/_api.tpl": '{{- define "api" -}}policy/v1beta1{{- end -}}\n',
            PATH: only_if(
                '.Capabilities.APIVersions.Has (include "api" .)',
                budget(LABELS, 'apiVersion: {{ include "api" . }}\n'),
            ),
        },
        "may hide it",
    ),
    "only where a variable says that it is served": (
        f"{{{{- $has := {HAS % 'policy/v1beta1'} }}}}\n" + only_if("$has", budget(LABELS)),
        "may hide it",
    ),
    "only where it is served, or forced": (
        only_if(f"or .Values.flag ({HAS % 'policy/v1beta1'})", budget(LABELS)),
        "may hide it",
    ),
    "only where a variable says that the cluster is old": (
        '{{- $old := semverCompare "<1.25-0" .Capabilities.KubeVersion.Version }}\n'
        + only_if("$old", budget(LABELS)),
        "may hide it",
    ),
    "a history limit that may render as null": (
        deployment(spec="  revisionHistoryLimit: {{ toYaml .Values.keep }}\n"),
        "revisionHistoryLimit",
    ),
    "kind from values": (
        deployment().replace("Deployment", "{{ .Values.kind }}"),
        "from values",
    ),
    "header beside an action": (
        "{{ if .Values.flag }}" + role() + "{{ end }}\n",
        "not YAML until it renders",
    ),
    "item of a list that is no YAML": (
        "apiVersion: v1\nkind: List\nitems:\n{{- if .Values.flag }}\n- "
        + role().replace("\n", "\n  ")
        + "\n{{- else }}\n  []\n{{- end }}\n",
        "not YAML until it renders",
    ),
    "object in values": (
        {"values.yaml": "extraObjects:\n- " + role().replace("\n", "\n  ")},
        "a chart's values",
    ),
    "generated template": (
        "{{- /* Generated by a script. Do not edit. */ -}}\n" + role(),
        "generated",
    ),
}


@pytest.mark.parametrize("name", SILENT)
def test_is_no_finding(name):
    assert fix_chart(SILENT[name]).findings == ()


@pytest.mark.parametrize("name", REPORTED)
def test_is_reported(name):
    files, words = REPORTED[name]
    finding = fix_chart(files).only()
    assert (finding.rule, finding.status) == ("kubernetes-api", "manual")
    assert words in finding.advice


def test_old_fields_that_cannot_get_a_branch_are_reported():
    guard = either(AT_LEAST % "1.9", "apiVersion: apps/v1", "apiVersion: extensions/v1beta1")
    run = fix_chart(guard + deployment().partition("\n")[2])
    assert run.statuses == [("old-fields", "manual")]
    assert "selector" in run.only().advice


def test_a_misled_guard_is_not_turned_towards_old_fields():
    test = 'semverCompare ">=1.9" .Capabilities.KubeVersion.Version'
    guard = either(test, "apiVersion: apps/v1", "apiVersion: extensions/v1beta1")
    run = fix_chart(guard + deployment().partition("\n")[2])
    assert run.statuses == [("kubernetes-api", "manual"), ("old-fields", "manual")]


@pytest.mark.parametrize(
    ("version", "kind", "statuses"),
    [
        ("extensions/v1beta1", "{{ .Values.kind }}", [("api-reference", "safe")]),
        ("{{ .Values.old }}", "Deployment", [("api-reference", "manual")]),
        ("{{ .Values.new }}", "Deployment", []),
    ],
)
def test_the_target_of_an_autoscaler(version, kind, statuses):
    scaler = (
        "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: till\n"
        f"spec:\n  scaleTargetRef:\n    apiVersion: {version}\n    kind: {kind}\n"
    )
    values = "old: extensions/v1beta1\nnew: apps/v1beta2\n"
    assert fix_chart({PATH: scaler, "values.yaml": values}).statuses == statuses


@pytest.mark.parametrize("hook", ["crd-install", "pre-install"])
def test_a_hook_that_helm_no_longer_runs_is_named(hook):
    definition = (
        "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nmetadata:\n"
        f"  name: tills.example.test\n  annotations:\n    helm.sh/hook: {hook}\nspec:\n"
        "  group: example.test\n  version: v1\n  names: {kind: Till, plural: tills}\n"
    )
    finding = fix_chart(definition).only()
    assert finding.fixed
    assert any("`crd-install`" in text for text in finding.cautions) == (hook == "crd-install")


def test_repeats_in_two_arms_are_two_findings():
    twice = "rules: []\nrules: []"
    arms = either(".Values.flag", twice, twice).replace("-}}", "}}")
    run = fix_chart(role("rbac.authorization.k8s.io/v1") + arms)
    assert run.statuses == [("duplicate-key", "safe")] * 2
    assert run.text(PATH).count("rules") == 2


def test_a_guard_waits_for_a_target_that_serves_the_successor():
    run = fix_chart(only_if(HAS % "policy/v1beta1", budget(LABELS)), {"kubernetes": "1.20"})
    assert run.statuses == [("kubernetes-api", "later")]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("role.yaml.j2", "{% if rbac %}\n" + role(name="{{ name }}") + "{% endif %}\n"),
        ("role.yaml.j2", "{# a note #}\n" + role()),
        ("role.yaml", "{%- for name in names %}\n---\n" + role(name="{{ name }}") + "{% endfor %}"),
        ("role.yaml", role(name="{{ name }}")),
        ("role.yaml", role(name="{{ name }}-reader")),
        ("role.yaml", "{% if a %}\n" + role() + "{% else %}\n  - x\n{% endif %}\n"),
        ("role.yaml.gotmpl", role(name="{{ .Name }}")),
    ],
)
def test_other_templates_are_reported_and_never_edited(path, text):
    run = fix({path: text}, TARGETS)
    assert run.statuses == [("kubernetes-api", "manual")]
    assert not run.result.changed


ALERT = (
    role()
    + '  annotations:\n    a: "{{ $labels.pod }}"\n'
    + "    b: |\n      {{ range .Alerts }}\n      x\n      {{ end }}\n"
)


def test_braces_in_strings_leave_a_file_ordinary():
    assert fix(ALERT, TARGETS).text() == ALERT.replace("v1beta1", "v1")


@pytest.mark.parametrize(
    "text",
    [
        ALERT + "rules: []\nother:\n  a: 1\n b: 2\n",
        role() + "  annotations:\n    a: {{ $labels.pod }} is down\n",
    ],
)
def test_braces_do_not_excuse_a_syntax_error(text):
    assert fix(text, TARGETS).statuses == [("unreadable", "manual")]


@pytest.mark.parametrize("fault", ["rules:\n\t- {}\n", "<<<<<<< HEAD\na: {{ .A }}\n=======\n"])
def test_a_fault_that_no_action_explains_is_unreadable(fault):
    run = fix_chart(role(name="{{ .Release.Name }}") + fault)
    assert run.statuses == [("unreadable", "manual")]
